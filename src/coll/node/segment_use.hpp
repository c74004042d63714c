#pragma once

#include "base/settings.hpp"
#include "coll/hierarchy/link.hpp"
#include "engine/progress/task.hpp"

// Which operations get a node segment, and in what order. `start()` gives the operation's task, from tasks.hpp; an
// algorithm there uses the segment whenever its team has one.
namespace tutti::coll {

/// A step on a segment makes every member wait for every other. So a rooted call, whose senders could leave at once,
/// takes steps only if it is long; and between two, a ring is as good a pipeline.
[[gnu::always_inline]] inline bool suits_segment(const Team& team) {
    switch (team.signature().collective) {
    case Collective::barrier:
    case Collective::allreduce:
    case Collective::allgather:
        return !team.is_split();
    case Collective::alltoall:
        // Long blocks take several rounds, each of which waits for every rank. As messages they may be copied once.
        return !team.is_split() && team.signature().bytes < (team.size() == 2 ? 4 * settings().segment_cell_bytes
                                                                              : settings().coll_long_message);
    case Collective::broadcast:
    case Collective::reduce:
        return !team.is_split() && team.size() > 2 && team.signature().bytes >= settings().coll_long_message;
    default:
        return false;
    }
}

/// Collective over the members on this node. The sequence has no segment afterwards if any of them cannot map one.
engine::Task set_up_segment(Team& team);

template <typename Start>
engine::Task run_in_turn(Team& team, bool sets_up, Start start) {
    Sequence& sequence = team.sequence();
    engine::Turns::Turn turn(sequence.turns);
    co_await turn;
    team.use_segment(nullptr);
    if (sets_up)
        co_await set_up_segment(team);
    team.use_segment(sequence.segment.get());
    co_await start();
}

/// Members make their calls in one order, so this must be reached in the call itself.
template <typename Start>
engine::Task start_operation(Team& team, Start algorithm) {
    const auto start = with_link(team, algorithm);
    if (!suits_segment(team))
        return start();
    Sequence& sequence = team.sequence();
    // A segment pays only for a group that is used again and again, so short-lived ones never get one.
    const bool sets_up = !sequence.segment && sequence.calls_until_segment-- == 0;
    if (sets_up || sequence.segment || !sequence.turns.empty())
        return run_in_turn(team, sets_up, start);
    team.use_segment(nullptr);
    return start();
}

template <typename Start>
[[gnu::noinline]] void run_as_task(Team& team, Start start) {
    engine::run(start_operation(team, start));
}

/// The whole of a blocking call, which is alone in its group.
template <typename Start>
[[gnu::always_inline]] inline void run_operation(Team& team, Start start) {
    NodeSegment* segment = team.sequence().segment.get();
    if (segment && !team.group().may_span_nodes() && suits_segment(team)) [[likely]] {
        team.use_segment(segment, true);
        engine::run(start());
    } else {
        run_as_task(team, start);
    }
    team.finish();
}

} // namespace tutti::coll
