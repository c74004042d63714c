#include "bootstrap/board.hpp"

#include <bit>

namespace tutti::bootstrap {
namespace {

constexpr Count bytes_for(int size) {
    return Count{sizeof(Board::Header)} + size * Count{sizeof(Board::Rank) + sizeof(std::int32_t)};
}

} // namespace

Board Board::create(os::SharedArena& arena, int size) {
    arena.allocate(bytes_for(size));
    Board board(arena);
    board->size = size;
    return board;
}

// Mapping room for the largest job costs only addresses, and saves reading the size first.
Board::Board(const os::SharedArena& arena)
    : memory_(arena.map(os::SharedArena::first_offset(), bytes_for(most_ranks))) {}

void Board::arrive(const os::CpuList& cpus) const {
    Header& header = *operator->();
    for (const int cpu : cpus)
        header.cpus_in_use[static_cast<std::size_t>(cpu / 64)] |= std::uint64_t{1} << (cpu % 64);
    if (++header.arrivals < header.size)
        return;
    int count = 0;
    for (const auto& word : header.cpus_in_use)
        count += std::popcount(word.load());
    header.is_confined = count < header.size;
}

void Board::note_loss(int rank) const {
    Header& header = *operator->();
    // The count comes last, so that a reader never sees an entry that has not been written.
    loss_log()[header.losses] = rank;
    ++header.losses;
}

} // namespace tutti::bootstrap
