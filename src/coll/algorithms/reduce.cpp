#include "coll/exchange.hpp"
#include "coll/hierarchy/levels.hpp"
#include "coll/node/node_segment.hpp"
#include "coll/order.hpp"
#include "coll/tasks.hpp"

namespace tutti::coll {
namespace {

Count segment_of(const Reduction& reduction) {
    return elements_in(segment_bytes(reduction), reduction.type());
}

/// Up the tree of order.hpp: ceil(log2 p) (L + nT). Long vectors go in segments, so that one is combined while the
/// next travels. The last is never full, which is how a parent finds that a child's vector has another length.
Task reduce_by_tree(Team& team, Buffer send, Buffer receive, const Reduction& reduction, int root) {
    const Family family(team.size(), team.rank(), root);
    const Count segment = segment_of(reduction);
    const Workspace work(family.child_count > 0 ? std::min(segment, send.count) : 0, reduction, 2);
    for (Count first = 0; first <= send.count; first += segment) {
        Buffer partial = piece_of(send, first, segment);
        const Buffer theirs = work[0].slice(0, partial.count);
        const Buffer result =
            family.parent == nobody ? piece_of(receive, first, segment) : work[1].slice(0, partial.count);
        for (int child = 0; child < family.child_count; ++child) {
            co_await team.receive(theirs, family.children[child]);
            merge(reduction, team.rank(), partial, family.children[child], theirs, result);
            partial = result;
        }
        if (family.parent == nobody)
            datatype::copy(partial, result);
        co_await team.send(partial, family.parent);
    }
}

/// What reduce_by_tree does in a leaf, or in a root with one child, if the vector is one packet and nothing need wait.
bool try_reduce_at_once(Team& team, const Buffer& send, const Buffer& receive, const Reduction& reduction, int root) {
    if (send.bytes() + reduction.type().size() > settings().coll_segment || reduction.device())
        return false;
    const Family family(team.size(), team.rank(), root);
    if (family.child_count == 0)
        return family.parent != nobody && team.try_send(send, family.parent);
    // The program's own operation could call MPI while the packet is being read.
    if (family.child_count > 1 || family.parent != nobody || reduction.operation() == datatype::Operation::user ||
        !send.is_contiguous() || send.data() != send.base)
        return false;
    return team.try_read(send.bytes(), family.children[0], [&](std::span<const std::byte> theirs) {
        merge(reduction, team.rank(), send, family.children[0], datatype::raw_bytes(theirs.data(), 0), receive);
    });
}

/// The root of a flat tree is sent every operand, and combines them: L + pnT.
Task reduce_at_root(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    const Workspace operands(send.count, reduction, team.size());
    Batch batch(team);
    for (int distance = 1; distance < team.size(); ++distance)
        batch.receive(operands[team.ahead(distance)], team.ahead(distance));
    co_await batch.finish();
    const auto operand = [&](int rank) { return rank == team.rank() ? send.base : operands[rank].base; };
    combine(reduction, team.size(), operand, receive);
}

/// Each process is sent every operand of its own part, and combines them: pL + nT. Long parts go in segments, which
/// bound the workspace and keep it in cache. In place, a segment's result covers only what has been sent by then.
Task reduce_scatter_directly(Team& team, Blocks parts, Buffer receive, const Reduction& reduction) {
    const Count segment = segment_of(reduction);
    const Workspace operands(std::min(segment, receive.count), reduction, team.size());
    Count longest = receive.count;
    for (Count first = 0; first == 0 || first < longest; first += segment) {
        const Buffer result = piece_of(receive, first, segment);
        const auto room_for = [&](int rank) { return operands[rank].slice(0, result.count); };
        Buffer own = piece_of(parts[team.rank()], first, segment);
        if (parts[0].base == receive.base) {
            datatype::copy(own, room_for(team.rank()));
            own = room_for(team.rank());
        }
        Batch batch(team);
        for (int distance = 1; distance < team.size(); ++distance) {
            const Buffer part = parts[team.ahead(distance)];
            longest = std::max(longest, part.count);
            if (first == 0 || first < part.count)
                batch.send(piece_of(part, first, segment), team.ahead(distance));
            if (first == 0 || first < receive.count)
                batch.receive(room_for(team.behind(distance)), team.behind(distance));
        }
        co_await batch.finish();
        const auto operand = [&](int rank) { return rank == team.rank() ? own.base : operands[rank].base; };
        combine(reduction, team.size(), operand, result);
    }
}

/// Each process keeps its part of an allreduce: log2 p (L + nT).
Task reduce_scatter_by_allreduce(Team& team, Buffer send, Blocks parts, Buffer receive, const Reduction& reduction) {
    const Workspace whole(send.count, reduction);
    co_await allreduce(team, &send, whole[0], reduction);
    datatype::copy(parts.moved(send, whole[0])[team.rank()], receive);
}

int rank_above(const Team& team, int distance) {
    return team.rank() + distance < team.size() ? team.rank() + distance : nobody;
}

int rank_below(const Team& team, int distance) {
    return team.rank() >= distance ? team.rank() - distance : nobody;
}

/// Hillis and Steele's: ceil(log2 p) (L + nT). Each step doubles the run of ranks that a result covers.
Task scan_segment(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    const Workspace incoming(send.count, reduction);
    Buffer partial = send;
    for (int distance = 1; distance < team.size(); distance *= 2) {
        const int below = rank_below(team, distance);
        co_await team.exchange(partial, rank_above(team, distance), incoming[0], below);
        if (below == nobody)
            continue;
        merge(reduction, team.rank(), partial, below, incoming[0], receive);
        partial = receive;
    }
    datatype::copy(partial, receive);
}

/// As scan, which it runs in the workspace, while `receive` collects all that comes in.
Task exscan_segment(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    const Workspace work(send.count, reduction, 2);
    const Buffer theirs = work[0];
    Buffer partial = send;
    for (int distance = 1; distance < team.size(); distance *= 2) {
        const int below = rank_below(team, distance);
        co_await team.exchange(partial, rank_above(team, distance), theirs, below);
        if (below == nobody)
            continue;
        if (rank_above(team, 2 * distance) != nobody) {
            merge(reduction, team.rank(), partial, below, theirs, work[1]);
            partial = work[1];
        }
        if (distance == 1)
            datatype::copy(theirs, receive);
        else
            merge(reduction, team.rank(), receive, below, theirs, receive);
    }
}

/// Segments bound the workspace and keep it in cache. The lowest ranks only send, so each waits for the next to have
/// begun a segment: what they sent ahead would be copied once more, to fresh memory. A short vector skips all this.
Task in_segments(decltype(scan_segment)* algorithm, Team& team, Buffer send, Buffer receive,
                 const Reduction& reduction) {
    const Count segment = segment_of(reduction);
    const Buffer nothing;
    for (Count first = 0; first < send.count; first += segment) {
        Batch handshake(team);
        handshake.receive(nothing, rank_above(team, 1));
        handshake.send(nothing, rank_below(team, 1));
        co_await algorithm(team, piece_of(send, first, segment), piece_of(receive, first, segment), reduction);
        co_await handshake.finish();
    }
}

bool is_short_scan(const Buffer& send, const Reduction& reduction) {
    return send.count <= segment_of(reduction) && send.bytes() < settings().coll_long_message;
}

} // namespace

Task reduce(Team& team, const Buffer* send, const Buffer& receive, const Reduction& reduction, int root) {
    const Buffer& own = send ? *send : receive;
    if (NodeSegment* segment = team.segment(); segment && can_reduce(*segment, team, *own.type))
        return reduce(*segment, team, own, receive, reduction, root);
    if (reduces_in_levels(team, reduction))
        return reduce_in_levels(team, own, receive, reduction, root);
    if (team.suits_flat_tree(own.bytes()))
        return team.rank() == root ? reduce_at_root(team, own, receive, reduction) : send_one(team, own, root);
    if (try_reduce_at_once(team, own, receive, reduction, root))
        return {};
    return reduce_by_tree(team, own, receive, reduction, root);
}

Task reduce_scatter(Team& team, const Buffer& send, const Blocks& parts, const Buffer& receive,
                    const Reduction& reduction) {
    if (reduces_in_levels(team, reduction) || blocks_suit_tree(team.size(), send.bytes() / team.size()))
        return reduce_scatter_by_allreduce(team, send, parts, receive, reduction);
    return reduce_scatter_directly(team, parts, receive, reduction);
}

Task scan(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    if (is_short_scan(send, reduction))
        return scan_segment(team, send, receive, reduction);
    return in_segments(scan_segment, team, send, receive, reduction);
}

Task exscan(Team& team, Buffer send, Buffer receive, const Reduction& reduction) {
    if (is_short_scan(send, reduction))
        return exscan_segment(team, send, receive, reduction);
    return in_segments(exscan_segment, team, send, receive, reduction);
}

} // namespace tutti::coll
