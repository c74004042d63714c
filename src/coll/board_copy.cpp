#include "coll/blocks.hpp"
#include "coll/board.hpp"
#include "engine/payload.hpp"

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
bool refuses_sizes(Board& board, Team& team, const Buffer* send, const Buffer& receive) {
    if (!send || send->bytes() == receive.bytes()) [[likely]]
        return false;
    team.copy(*send, receive);
    board.meet(team);
    return true;
}

/// A member copies its own piece while its arrival travels to the others, and theirs to it.
void meet_and_copy_own(Board& board, Team& team, const Buffer& from, const Buffer& to, Count offset, Count length) {
    // The closer holds all the others up.
    const bool is_closer = board.arrive(team);
    if (is_closer)
        board.wait(team);
    if (from.is_contiguous() && to.is_contiguous() && from.data() != to.data())
        copy_bytes(to.data() + offset, from.data() + offset, length);
    else if (offset == 0)
        datatype::copy(from, to);
    if (!is_closer)
        board.wait(team);
}

/// The closer lays the blocks side by side, so that each member reads a few lines and not one from every other.
void allgather_through_closer(Board& board, Team& team, const Buffer& own, const Blocks& blocks) {
    const Count bytes = own.bytes();
    const Count total = team.size() * bytes;
    put(own, 0, bytes, board.next_data(team.rank(), bytes));
    if (board.arrive(team))
        for (int rank = 0; rank < team.size(); ++rank)
            copy_bytes(board.data(board.closer(), total) + rank * bytes, board.data(rank, bytes), bytes);
    board.wait(team);
    const Buffer first = blocks[0];
    take(board.data(board.closer(), total), total, first.slice(0, team.size() * first.count), 0);
}

} // namespace

/// The root writes one piece while all the others read the last.
void broadcast(Board& board, Team& team, const Buffer& data, int root) {
    const Count piece = board.is_crowded() ? board.seat_bytes() : board.seat_bytes() / 4;
    in_pieces(data.bytes(), piece, [&](Count offset, Count length) {
        if (team.rank() == root)
            put(data, offset, length, board.next_data(root, length));
        board.meet(team);
        if (team.rank() != root)
            take(board.data(root, length), length, data, offset);
    });
}

/// A step for each seatful of a block, which is written once and read by all.
void allgather(Board& board, Team& team, const Buffer* send, const Buffer& receive) {
    if (refuses_sizes(board, team, send, receive))
        return;
    const Blocks blocks(receive);
    const Buffer own = send ? *send : blocks[team.rank()];
    if (board.has_closer() && own.bytes() <= cache_line / 2)
        return allgather_through_closer(board, team, own, blocks);
    in_pieces(own.bytes(), board.seat_bytes(), [&](Count offset, Count length) {
        put(own, offset, length, board.next_data(team.rank(), length));
        meet_and_copy_own(board, team, own, blocks[team.rank()], offset, length);
        for (int distance = 1; distance < team.size(); ++distance)
            take(board.data(team.ahead(distance), length), length, blocks[team.ahead(distance)], offset);
    });
}

/// Each seat holds a piece for each other member, the nearest ahead first. A piece is written out before its place is
/// overwritten, so this works in place too.
void alltoall(Board& board, Team& team, const Buffer* send, const Buffer& receive) {
    if (refuses_sizes(board, team, send, receive))
        return;
    const Blocks outgoing(send ? *send : receive);
    const Blocks incoming(receive);
    const int others = team.size() - 1;
    in_pieces(receive.bytes(), board.seat_bytes() / others & -cache_line, [&](Count offset, Count length) {
        std::byte* const seat = board.next_data(team.rank(), others * length);
        for (int slot = 0; slot < others; ++slot)
            put(outgoing[team.ahead(slot + 1)], offset, length, seat + slot * length);
        meet_and_copy_own(board, team, outgoing[team.rank()], incoming[team.rank()], offset, length);
        for (int slot = 0; slot < others; ++slot) {
            const int from = team.behind(slot + 1);
            take(board.data(from, others * length) + slot * length, length, incoming[from], offset);
        }
    });
}

} // namespace tutti::coll
