#pragma once

#include "memory/shared_arena.hpp"

#include <map>
#include <span>

namespace tutti::memory {

/// A process's blocks in the arena, which the node's other processes can map and so copy with plain loads and stores.
class SharedHeap {
public:
    struct Block {
        Count offset;
        Mapping mapping;
    };

    explicit SharedHeap(SharedArena& arena) : arena_(arena) {}

    /// Aligned to a page. Null if the arena cannot grow.
    std::byte* try_allocate(Count bytes);
    /// False unless a block starts there.
    bool try_free(const std::byte* start);
    /// The one that holds all of it, or null.
    const Block* find(std::span<const std::byte> memory) const;

private:
    SharedArena& arena_;
    std::map<const std::byte*, Block> blocks_;
};

} // namespace tutti::memory
