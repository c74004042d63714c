#include "coll/blocks.hpp"
#include "coll/node/node_segment.hpp"
#include "engine/protocol/payload.hpp"

namespace tutti::coll {
namespace {

/// Calls step(offset, length) for each piece of `bytes`, and once if there are none.
template <typename Step>
void in_pieces(Count bytes, Count most, Step step) {
    Count offset = 0;
    do {
        step(offset, std::min(most, bytes - offset));
        offset += most;
    } while (offset < bytes);
}

void put(const Buffer& from, Count offset, Count length, std::byte* to) {
    engine::Payload(from).export_to(offset, std::span(to, length));
}

void take(const std::byte* from, Count length, const Buffer& to, Count offset) {
    engine::Payload(to).write(offset, std::span(from, length));
}

/// A member whose own two sizes differ takes one step, with a size that tells the others that something is wrong.
bool refuses_sizes(NodeSegment& segment, Team& team, const Buffer* send, const Buffer& receive) {
    if (!send || send->bytes() == receive.bytes()) [[likely]]
        return false;
    team.copy(*send, receive);
    segment.meet(team);
    return true;
}

/// A member copies its own piece while its arrival travels to the others, and theirs to it.
void meet_and_copy_own(NodeSegment& segment, Team& team, const Buffer& from, const Buffer& to, Count offset,
                       Count length) {
    // The last to arrive holds all the others up.
    const bool is_last = segment.arrive(team);
    if (is_last)
        segment.wait(team);
    if (from.is_contiguous() && to.is_contiguous() && from.data() != to.data())
        copy_bytes(to.data() + offset, from.data() + offset, length);
    else if (offset == 0)
        datatype::copy(from, to);
    if (!is_last)
        segment.wait(team);
}

/// The last to arrive lays the blocks side by side, so that each member reads a few lines and not one from every other.
void allgather_through_last(NodeSegment& segment, Team& team, const Buffer& own, const Blocks& blocks) {
    const Count bytes = own.bytes();
    const Count total = team.size() * bytes;
    put(own, 0, bytes, segment.next_data(team.rank(), bytes));
    if (segment.arrive(team))
        for (int rank = 0; rank < team.size(); ++rank)
            copy_bytes(segment.data(segment.last_cell(), total) + rank * bytes, segment.data(rank, bytes), bytes);
    segment.wait(team);
    const Buffer first = blocks[0];
    take(segment.data(segment.last_cell(), total), total, first.slice(0, team.size() * first.count), 0);
}

} // namespace

/// The root writes one piece while all the others read the last.
void broadcast(NodeSegment& segment, Team& team, const Buffer& data, int root) {
    const Count piece = segment.is_oversubscribed() ? segment.cell_bytes() : segment.cell_bytes() / 4;
    in_pieces(data.bytes(), piece, [&](Count offset, Count length) {
        if (team.rank() == root)
            put(data, offset, length, segment.next_data(root, length));
        segment.meet(team);
        if (team.rank() != root)
            take(segment.data(root, length), length, data, offset);
    });
}

/// A step for each cell's worth of a block, which is written once and read by all.
void allgather(NodeSegment& segment, Team& team, const Buffer* send, const Buffer& receive) {
    if (refuses_sizes(segment, team, send, receive))
        return;
    const Blocks blocks(receive);
    const Buffer own = send ? *send : blocks[team.rank()];
    if (segment.counts_arrivals() && own.bytes() <= cache_line / 2)
        return allgather_through_last(segment, team, own, blocks);
    in_pieces(own.bytes(), segment.cell_bytes(), [&](Count offset, Count length) {
        put(own, offset, length, segment.next_data(team.rank(), length));
        meet_and_copy_own(segment, team, own, blocks[team.rank()], offset, length);
        for (int distance = 1; distance < team.size(); ++distance)
            take(segment.data(team.ahead(distance), length), length, blocks[team.ahead(distance)], offset);
    });
}

/// Each cell holds a piece for each other member, the nearest ahead first. A piece is written out before its place is
/// overwritten, so this works in place too.
void alltoall(NodeSegment& segment, Team& team, const Buffer* send, const Buffer& receive) {
    if (refuses_sizes(segment, team, send, receive))
        return;
    const Blocks outgoing(send ? *send : receive);
    const Blocks incoming(receive);
    const int others = team.size() - 1;
    in_pieces(receive.bytes(), segment.cell_bytes() / others & -cache_line, [&](Count offset, Count length) {
        std::byte* const cell = segment.next_data(team.rank(), others * length);
        for (int slot = 0; slot < others; ++slot)
            put(outgoing[team.ahead(slot + 1)], offset, length, cell + slot * length);
        meet_and_copy_own(segment, team, outgoing[team.rank()], incoming[team.rank()], offset, length);
        for (int slot = 0; slot < others; ++slot) {
            const int from = team.behind(slot + 1);
            take(segment.data(from, others * length) + slot * length, length, incoming[from], offset);
        }
    });
}

} // namespace tutti::coll
