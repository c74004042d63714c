#include "coll/algorithms/binomial.hpp"
#include "coll/exchange.hpp"
#include "coll/hierarchy/levels.hpp"
#include "coll/tasks.hpp"
#include "coll/workspace.hpp"

namespace tutti::coll {
namespace {

/// Binomial tree: ceil(log2 p) L + pbT. Each process packs its subtree's blocks, its own first.
Task gather_by_tree(Team& team, Buffer own, Blocks receive, Count bytes, int root) {
    const Binomial tree(team, root);
    const Workspace stage(tree.size() * bytes);
    const Buffer packed = stage[0];
    team.copy(own, packed.slice(0, bytes));
    Batch children(team);
    for (int distance = 1; distance < tree.size(); distance *= 2)
        children.receive(packed.slice(distance * bytes, tree.size_of_child(distance) * bytes), team.ahead(distance));
    co_await children.finish();
    co_await team.send(packed, tree.parent());
    if (team.rank() == root)
        for (int distance = 0; distance < team.size(); ++distance)
            team.copy(packed.slice(distance * bytes, bytes), receive[team.ahead(distance)]);
}

/// The reverse of gather_by_tree, at the same cost.
Task scatter_by_tree(Team& team, Blocks send, std::optional<Buffer> own, Count bytes, int root) {
    const Binomial tree(team, root);
    const Workspace stage(tree.size() * bytes);
    const Buffer packed = stage[0];
    if (team.rank() == root)
        for (int distance = 0; distance < team.size(); ++distance)
            team.copy(send[team.ahead(distance)], packed.slice(distance * bytes, bytes));
    co_await team.receive(packed, tree.parent());
    for (int distance = tree.farthest_child(); distance > 0; distance /= 2)
        co_await team.send(packed.slice(distance * bytes, tree.size_of_child(distance) * bytes), team.ahead(distance));
    if (own)
        team.copy(packed.slice(0, bytes), *own);
}

Task collect_from(Team& team, int first, std::optional<Buffer> own, Blocks receive) {
    Batch batch(team);
    for (int rank = first; rank < team.remote_size(); ++rank)
        if (team.remote(rank) != team.rank())
            batch.receive(receive[rank], team.remote(rank));
    if (own)
        team.copy(*own, receive[team.rank()]);
    co_await batch.finish();
}

Task deal_from(Team& team, int first, Blocks send, std::optional<Buffer> own) {
    Batch batch(team);
    for (int rank = first; rank < team.remote_size(); ++rank)
        if (team.remote(rank) != team.rank())
            batch.send(send[rank], team.remote(rank));
    if (own)
        team.copy(send[team.rank()], *own);
    co_await batch.finish();
}

std::optional<Buffer> copy_of(const Buffer* buffer) {
    return buffer ? std::optional(*buffer) : std::nullopt;
}

/// Linear: p (L + bT) at the root, and no byte travels twice. A short block of its own is copied while the others
/// travel.
Task collect_blocks(Team& team, const Buffer* own, const Blocks& receive) {
    if (own && own->bytes() > short_copy_bytes)
        return collect_from(team, 0, *own, receive);
    if (own)
        team.copy(*own, receive[team.rank()]);
    for (int rank = 0; rank < team.remote_size(); ++rank)
        if (team.remote(rank) != team.rank() && !team.try_receive(receive[rank], team.remote(rank)))
            return collect_from(team, rank, {}, receive);
    return {};
}

/// Linear: p (L + bT) at the root.
Task deal_blocks(Team& team, const Blocks& send, const Buffer* own) {
    for (int rank = 0; rank < team.remote_size(); ++rank)
        if (team.remote(rank) != team.rank() && !team.try_send(send[rank], team.remote(rank)))
            return deal_from(team, rank, send, copy_of(own));
    if (own)
        team.copy(send[team.rank()], *own);
    return {};
}

} // namespace

Task gatherv(Team& team, const Buffer* send, const Blocks& receive, int root) {
    return team.rank() == root ? collect_blocks(team, send, receive) : send_one(team, *send, root);
}

Task scatterv(Team& team, const Blocks& send, const Buffer* receive, int root) {
    return team.rank() == root ? deal_blocks(team, send, receive) : receive_one(team, *receive, root);
}

Task gather(Team& team, const Buffer* send, const Blocks& receive, int root) {
    const Count bytes = team.rank() == root ? receive[root].bytes() : send->bytes();
    if (const Hierarchy* nodes = team.hierarchy(); nodes && gather_suits_levels(*nodes, team.link(), bytes))
        return gather_in_levels(team, send ? *send : receive[root], receive, bytes, root);
    if (blocks_suit_tree(team.size(), bytes))
        return gather_by_tree(team, send ? *send : receive[root], receive, bytes, root);
    return gatherv(team, send, receive, root);
}

Task scatter(Team& team, const Blocks& send, const Buffer* receive, int root) {
    const Count bytes = team.rank() == root ? send[root].bytes() : receive->bytes();
    if (const Hierarchy* nodes = team.hierarchy(); nodes && gather_suits_levels(*nodes, team.link(), bytes))
        return scatter_in_levels(team, send, copy_of(receive), bytes, root);
    if (blocks_suit_tree(team.size(), bytes))
        return scatter_by_tree(team, send, copy_of(receive), bytes, root);
    return scatterv(team, send, receive, root);
}

} // namespace tutti::coll
