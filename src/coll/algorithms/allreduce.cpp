#include "base/settings.hpp"
#include "coll/exchange.hpp"
#include "coll/hierarchy/levels.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/order.hpp"
#include "coll/tasks.hpp"

namespace tutti::coll {
namespace {

/// Recursive doubling among the holders of the tree's leaves: log2 p (L + nT).
Task allreduce_by_doubling(Team& team, Buffer partial, Buffer result, const Reduction& reduction) {
    const Tree tree(team.size());
    const Workspace incoming(result.count, reduction);
    for (int distance = 1; distance < tree.leaves(); distance *= 2) {
        const int partner = tree.partner_of(team.rank(), distance);
        co_await team.exchange(partial, partner, incoming[0], partner);
        merge(reduction, team.rank(), partial, partner, incoming[0], result);
        partial = result;
    }
    if (team.size() == 1)
        datatype::copy(partial, result);
}

/// The part of a vector that is left to a leaf once it has halved at every distance up to `last`.
Buffer share_of(Buffer vector, int leaf, int last) {
    for (int distance = 1; distance <= last; distance *= 2) {
        const Count half = vector.count / 2;
        vector = leaf & distance ? vector.slice(half, vector.count - half) : vector.slice(0, half);
    }
    return vector;
}

/// Rabenseifner's: reduce-scatter by recursive halving, then allgather: 2 log2 p L + 2nT for each segment. Segments
/// keep the data in cache between the two, and bound the workspace.
Task allreduce_by_halving(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    const Tree tree(team.size());
    const int leaf = tree.leaf_of(team.rank());
    const Count segment = std::min(send.count, elements_in(tree.leaves() * segment_bytes(reduction), *send.type));
    const Workspace incoming(segment - segment / 2, reduction);
    for (Count first = 0; first < send.count; first += segment) {
        const Buffer result = piece_of(receive, first, segment);
        Buffer partial = piece_of(send, first, segment);
        for (int distance = 1; distance < tree.leaves(); distance *= 2) {
            const int partner = tree.holder_of(leaf ^ distance);
            const Buffer kept = share_of(partial, leaf, distance);
            const Buffer theirs = incoming[0].slice(0, kept.count);
            co_await team.exchange(share_of(partial, leaf ^ distance, distance), partner, theirs, partner);
            merge(reduction, team.rank(), kept, partner, theirs, share_of(result, leaf, distance));
            partial = result;
        }
        for (int distance = tree.leaves() / 2; distance > 0; distance /= 2) {
            const int partner = tree.holder_of(leaf ^ distance);
            co_await team.exchange(share_of(result, leaf, distance), partner,
                                   share_of(result, leaf ^ distance, distance), partner);
        }
    }
}

Task allreduce_among_leaves(Team& team, const Buffer& send, const Buffer& receive, const Reduction& reduction) {
    if (receive.bytes() >= settings().coll_long_message && team.size() > 1)
        return allreduce_by_halving(team, send, receive, reduction);
    return allreduce_by_doubling(team, send, receive, reduction);
}

/// Where two ranks share a leaf, one acts for both, which adds 2 (L + nT).
Task allreduce_with_mate(Team& team, int mate, Buffer send, Buffer receive, const Reduction& reduction) {
    if (mate < team.rank()) {
        co_await team.send(send, mate);
        co_await team.receive(receive, mate);
        co_return;
    }
    const Workspace incoming(send.count, reduction);
    co_await team.receive(incoming[0], mate);
    merge(reduction, team.rank(), send, mate, incoming[0], receive);
    co_await allreduce_among_leaves(team, receive, receive, reduction);
    co_await team.send(receive, mate);
}

[[gnu::noinline]] Task allreduce_by_messages(Team& team, const Buffer& own, const Buffer& receive,
                                             const Reduction& reduction) {
    if (reduces_in_levels(team, reduction))
        return allreduce_in_levels(team, own, receive, reduction);
    if (const int mate = Tree(team.size()).mate_of(team.rank()); mate != nobody)
        return allreduce_with_mate(team, mate, own, receive, reduction);
    return allreduce_among_leaves(team, own, receive, reduction);
}

} // namespace

Task allreduce(Team& team, const Buffer* send, const Buffer& receive, const Reduction& reduction) {
    const Buffer& own = send ? *send : receive;
    if (NodeSegment* segment = team.segment(); segment && can_reduce(*segment, team, *receive.type)) [[likely]]
        return reduce(*segment, team, own, receive, reduction, everyone);
    return allreduce_by_messages(team, own, receive, reduction);
}

} // namespace tutti::coll
