#pragma once

#include "base/settings.hpp"
#include "coll/team.hpp"
#include "engine/progress/task.hpp"

// What the link between nodes costs. The first operation that depends on it in a collective group has its rank 0
// measure that, and tell the others, so all choose alike. `start()` gives the operation's task.
namespace tutti::coll {

/// Whether the operation's algorithm depends on the link. A short one is bound by latency, whatever the link.
inline bool depends_on_link(Team& team) {
    const CallSignature& call = team.signature();
    switch (call.collective) {
    case Collective::broadcast:
    case Collective::allreduce:
    case Collective::reduce_scatter:
        return call.bytes >= settings().coll_long_message && team.hierarchy();
    // Their signatures have no size.
    case Collective::gather:
    case Collective::scatter:
        return team.hierarchy() != nullptr;
    case Collective::allgather:
    case Collective::reduce_scatter_block:
        return call.bytes >= settings().coll_long_message / team.size() && team.hierarchy();
    default:
        return false;
    }
}

/// The first operation that asks finds it out, and the others wait for that.
engine::Task learn_link(Team& team, bool is_first);

template <typename Start>
engine::Task start_knowing_link(Team& team, bool is_first, Start start) {
    co_await learn_link(team, is_first);
    co_await start();
}

/// Gives what to start in place of `start`. Members make their calls in one order, so this must be reached in the call
/// itself.
template <typename Start>
auto with_link(Team& team, Start start) {
    const bool is_needed = team.group().may_span_nodes() && depends_on_link(team);
    const bool is_first = is_needed && !std::exchange(team.sequence().has_asked_for_link, true);
    return
        [&team, is_needed, is_first, start] { return is_needed ? start_knowing_link(team, is_first, start) : start(); };
}

} // namespace tutti::coll
