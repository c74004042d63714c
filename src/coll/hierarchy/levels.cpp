#include "coll/hierarchy/levels.hpp"

#include "coll/algorithms/binomial.hpp"
#include "coll/exchange.hpp"
#include "coll/workspace.hpp"

namespace tutti::coll {
namespace {

/// Runs the task that `start` gives among a circle alone.
template <typename Start>
Task among(Team& team, const Circle& circle, Start start) {
    const Team::Narrowing narrowing(team, circle);
    co_await start();
}

/// Rank 0 learns that all have come: ceil(log2 p) L.
Task count_in(Team& team) {
    const Buffer nothing;
    const Binomial tree(team, 0);
    for (int distance = 1; distance < tree.size(); distance *= 2)
        co_await team.receive(nothing, team.ahead(distance));
    co_await team.send(nothing, tree.parent());
}

/// Reduce to the leaders, allreduce among them, and broadcast. Only leaders use the network.
Task allreduce_by_leaders(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    const Role role = team.hierarchy()->role_of(team.rank());
    co_await among(team, role.node, [&] { return reduce(team, &send, receive, reduction, role.leader); });
    if (role.leads())
        co_await among(team, role.leaders, [&] { return allreduce(team, nullptr, receive, reduction); });
    co_await among(team, role.node, [&] { return broadcast(team, receive, role.leader); });
}

/// Reduce-scatter within nodes, allreduce of each slice across them, and allgather. All members share the work.
Task allreduce_by_slices(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    const Circle node = team.hierarchy()->role_of(team.rank()).node;
    const Circle counterparts = team.hierarchy()->counterparts_of(team.rank());
    const Count most = divide_rounding_up(send.count, node.size());
    std::vector<Buffer> slices;
    slices.reserve(node.size());
    for (int place = 0; place < node.size(); ++place)
        slices.push_back(piece_of(send, place * most, most));
    const Blocks operands{std::span<const Buffer>(slices)};
    const Workspace stage(slices[node.place()].count, reduction);
    const Buffer own = stage[0];
    co_await among(team, node, [&] { return reduce_scatter(team, send, operands, own, reduction); });
    co_await among(team, counterparts, [&] { return allreduce(team, nullptr, own, reduction); });
    co_await among(team, node, [&] { return allgather(team, &own, operands.moved(send, receive)); });
}

/// Blocks are staged node by node. Calls visit(rank, that rank's block).
template <typename Visit>
void for_each_staged(const Hierarchy& nodes, const Buffer& stage, Count bytes, Visit visit) {
    for (int index = 0; index < nodes.size(); ++index)
        visit(nodes.layout().rank_at(index / nodes.per_node(), index % nodes.per_node()),
              stage.slice(index * bytes, bytes));
}

} // namespace

Task barrier_in_levels(Team& team) {
    const Role role = team.hierarchy()->role_of(team.rank());
    co_await among(team, role.node, [&] { return team.segment() ? barrier(team) : count_in(team); });
    if (role.leads())
        co_await among(team, role.leaders, [&] { return barrier(team); });
    co_await among(team, role.node, [&] { return broadcast(team, Buffer{}, role.leader); });
}

Task broadcast_in_levels(Team& team, Buffer data, int root) {
    const Role role = team.hierarchy()->role_of(team.rank(), root);
    if (role.leads())
        co_await among(team, role.leaders, [&] { return broadcast(team, data, role.root); });
    co_await among(team, role.node, [&] { return broadcast(team, data, role.leader); });
}

Task reduce_in_levels(Team& team, Buffer send, Buffer receive, const Reduction& reduction, int root) {
    const Role role = team.hierarchy()->role_of(team.rank(), root);
    const Workspace stage(role.leads() && team.rank() != root ? send.count : 0, reduction);
    const Buffer partial = team.rank() == root ? receive : stage[0];
    co_await among(team, role.node, [&] { return reduce(team, &send, partial, reduction, role.leader); });
    if (role.leads())
        co_await among(team, role.leaders, [&] { return reduce(team, nullptr, partial, reduction, role.root); });
}

Task allreduce_in_levels(Team& team, const Buffer& send, const Buffer& receive, const Reduction& reduction) {
    if (allreduce_suits_slices(*team.hierarchy(), team.link(), receive.bytes()))
        return allreduce_by_slices(team, send, receive, reduction);
    return allreduce_by_leaders(team, send, receive, reduction);
}

Task gather_in_levels(Team& team, Buffer own, Blocks receive, Count bytes, int root) {
    const Role role = team.hierarchy()->role_of(team.rank(), root);
    const Count node_bytes = role.node.size() * bytes;
    const Workspace node_stage(role.leads() ? node_bytes : 0);
    const Workspace stage(team.rank() == root ? team.size() * bytes : 0);
    const Buffer of_node = node_stage[0];
    co_await among(team, role.node, [&] { return gather(team, &own, of_node.slice(0, bytes), role.leader); });
    if (role.leads())
        co_await among(team, role.leaders,
                       [&] { return gather(team, &of_node, stage[0].slice(0, node_bytes), role.root); });
    if (team.rank() == root)
        for_each_staged(*team.hierarchy(), stage[0], bytes,
                        [&](int rank, const Buffer& block) { team.copy(block, receive[rank]); });
}

Task scatter_in_levels(Team& team, Blocks send, std::optional<Buffer> own, Count bytes, int root) {
    const Role role = team.hierarchy()->role_of(team.rank(), root);
    const Count node_bytes = role.node.size() * bytes;
    const Workspace node_stage(role.leads() ? node_bytes : 0);
    const Workspace stage(team.rank() == root ? team.size() * bytes : 0);
    const Buffer of_node = node_stage[0];
    if (team.rank() == root)
        for_each_staged(*team.hierarchy(), stage[0], bytes,
                        [&](int rank, const Buffer& block) { team.copy(send[rank], block); });
    if (role.leads())
        co_await among(team, role.leaders,
                       [&] { return scatter(team, stage[0].slice(0, node_bytes), &of_node, role.root); });
    co_await among(team, role.node,
                   [&] { return scatter(team, of_node.slice(0, bytes), own ? &*own : nullptr, role.leader); });
}

Task allgather_in_levels(Team& team, Buffer own, Blocks receive, Count bytes) {
    const Role role = team.hierarchy()->role_of(team.rank());
    const Count node_bytes = role.node.size() * bytes;
    const Workspace stage(team.size() * bytes);
    const Buffer all = stage[0];
    const Buffer first_of_node = all.slice(role.leaders.place() * node_bytes, bytes);
    co_await among(team, role.node, [&] { return gather(team, &own, first_of_node, role.leader); });
    if (role.leads())
        co_await among(team, role.leaders, [&] { return allgather(team, nullptr, all.slice(0, node_bytes)); });
    co_await among(team, role.node, [&] { return broadcast(team, all, role.leader); });
    for_each_staged(*team.hierarchy(), all, bytes,
                    [&](int rank, const Buffer& block) { team.copy(block, receive[rank]); });
}

} // namespace tutti::coll
