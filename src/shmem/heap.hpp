#pragma once

#include "shmem/space.hpp"

#include <deque>

namespace tutti::shmem {

/// The symmetric heap: a best-fit allocator over blocks that it adds as it needs them. Every PE makes the same calls
/// and so the same choices. The books are kept outside the heap, where no stray put can reach them.
class Heap {
public:
    Heap(Space& space, Count first_block_bytes) : space_(space), next_block_bytes_(first_block_bytes) {}

    /// Collective. Null if the heap cannot grow so far.
    std::byte* allocate(Count bytes, Count alignment);
    void free(const void* address);
    /// Throws unless allocate() gave the address.
    Count size_of(const void* address) const;

private:
    /// A block's number above an offset in it. Unlike addresses, these are in the same order in every PE.
    using Position = Count;

    std::byte* take(Count bytes, Count alignment);
    bool grow(Count bytes, Count alignment);
    void add_gap(Position position, Count bytes);
    Count remove_gap(Position position);

    Space& space_;
    Count next_block_bytes_;
    std::deque<Block> blocks_;
    std::vector<Count> alignments_;
    std::map<Position, Count> gaps_;
    std::set<std::pair<Count, Position>> gaps_by_size_;
    std::map<const void*, std::pair<Position, Count>> taken_;
};

} // namespace tutti::shmem
