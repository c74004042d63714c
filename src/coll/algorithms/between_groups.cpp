#include "coll/algorithms/between_groups.hpp"

#include "coll/exchange.hpp"
#include "coll/workspace.hpp"

namespace tutti::coll {
namespace {

int if_leader(const Team& team, int remote_rank) {
    return team.rank() == 0 ? team.remote(remote_rank) : nobody;
}

/// Reduces within the group, whose leader sends the result to `to` while it receives `incoming` from `from`.
Task reduce_and_exchange(Team& team, Buffer send, const Reduction& reduction, int to, Buffer incoming, int from) {
    const Workspace result(team.rank() == 0 ? send.count : 0, *send.type);
    co_await reduce(team, &send, result[0], reduction, 0);
    co_await team.exchange(result[0], to, incoming, from);
}

} // namespace

Task barrier_between_groups(Team& team) {
    const Buffer nothing;
    co_await barrier(team);
    co_await team.exchange(nothing, if_leader(team, 0), nothing, if_leader(team, 0));
    co_await broadcast(team, nothing, 0);
}

Task broadcast_from_remote(Team& team, Buffer data, int root) {
    co_await team.receive(data, if_leader(team, root));
    co_await broadcast(team, data, 0);
}

Task reduce_to_remote(Team& team, Buffer send, const Reduction& reduction, int root) {
    return reduce_and_exchange(team, send, reduction, if_leader(team, root), {}, nobody);
}

Task allreduce_between_groups(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    co_await reduce_and_exchange(team, send, reduction, if_leader(team, 0), receive, if_leader(team, 0));
    co_await broadcast(team, receive, 0);
}

Task reduce_scatter_between_groups(Team& team, Buffer send, Blocks parts, Buffer receive, const Reduction& reduction) {
    const Workspace whole(team.rank() == 0 ? send.count : 0, *send.type);
    co_await reduce_and_exchange(team, send, reduction, if_leader(team, 0), whole[0], if_leader(team, 0));
    if (team.rank() != 0) {
        co_await team.receive(receive, 0);
        co_return;
    }
    parts = parts.moved(send, whole[0]);
    for (int rank = 1; rank < team.size(); ++rank)
        co_await team.send(parts[rank], rank);
    team.copy(parts[0], receive);
}

} // namespace tutti::coll
