#include "coll/algorithms/binomial.hpp"
#include "coll/exchange.hpp"
#include "coll/hierarchy/levels.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/tasks.hpp"
#include "coll/workspace.hpp"

namespace tutti::coll {
namespace {

Task pass_down(Team& team, Buffer data, int parent, int farthest_child) {
    co_await team.receive(data, parent);
    for (int distance = farthest_child; distance > 0; distance /= 2)
        co_await team.send(data, team.ahead(distance));
}

/// Binomial tree: ceil(log2 p) (L + nT). Best while latency rules. A task takes over where it would have to wait.
Task broadcast_by_tree(Team& team, const Buffer& data, int root) {
    const Binomial tree(team, root);
    int distance = tree.farthest_child();
    if (tree.parent() != nobody && !team.try_receive(data, tree.parent()))
        return pass_down(team, data, tree.parent(), distance);
    while (distance > 0 && team.try_send(data, team.ahead(distance)))
        distance /= 2;
    return distance > 0 ? pass_down(team, data, nobody, distance) : Task();
}

Task exchange_once(Team& team, Buffer data, int to, int from) {
    co_await team.exchange(data, to, data, from);
}

/// Scatter, then allgather: about 2pL + 2nT. Layouts may differ between processes, so it divides the packed form.
Task broadcast_by_scattering(Team& team, Buffer data, int root) {
    const bool is_packed = data.is_contiguous();
    const Workspace stage(is_packed ? 0 : data.bytes());
    const Buffer packed = is_packed ? datatype::raw_bytes(data.data(), data.bytes()) : stage[0];
    const Count share = divide_rounding_up(packed.count, team.size());
    const auto part = [&](int rank) { return piece_of(packed, rank * share, share); };

    if (team.rank() == root) {
        if (!is_packed)
            datatype::copy(data, packed);
        for (int distance = 1; distance < team.size(); ++distance)
            co_await team.send(part(team.ahead(distance)), team.ahead(distance));
    } else {
        co_await team.receive(part(team.rank()), root);
    }
    // The ring is cut before the root, which has everything, and whose buffer may be read-only.
    const int next = team.ahead(1) == root ? nobody : team.ahead(1);
    const int previous = team.rank() == root ? nobody : team.behind(1);
    for (int step = 0; step < team.size() - 1; ++step)
        co_await team.exchange(part(team.behind(step)), next, part(team.behind(step + 1)), previous);
    if (!is_packed && team.rank() != root)
        datatype::copy(packed, data);
}

} // namespace

Task broadcast(Team& team, const Buffer& data, int root) {
    if (NodeSegment* segment = team.segment())
        return broadcast(*segment, team, data, root);
    if (const Hierarchy* nodes = team.hierarchy(); nodes && broadcast_suits_levels(*nodes, team.link(), data.bytes()))
        return broadcast_in_levels(team, data, root);
    if (broadcast_suits_scattering(team.size(), data.bytes()))
        return broadcast_by_scattering(team, data, root);
    if (team.suits_flat_tree(data.bytes()))
        return scatterv(team, Blocks::repeating(data), team.rank() == root ? nullptr : &data, root);
    return broadcast_by_tree(team, data, root);
}

Task send_one(Team& team, const Buffer& data, int to) {
    return team.try_send(data, to) ? Task() : exchange_once(team, data, to, nobody);
}

Task receive_one(Team& team, const Buffer& data, int from) {
    return team.try_receive(data, from) ? Task() : exchange_once(team, data, nobody, from);
}

} // namespace tutti::coll
