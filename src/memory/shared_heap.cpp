#include "memory/shared_heap.hpp"

#include "base/error.hpp"
#include "memory/fork_copies.hpp"

#include <unistd.h>

namespace tutti::memory {

std::byte* SharedHeap::try_allocate(Count bytes) {
    Count offset = -1;
    try {
        offset = arena_.allocate(bytes);
        Mapping mapping = arena_.map(offset, bytes);
        std::byte* const start = mapping.data();
        blocks_.emplace(start, Block{offset, std::move(mapping)});
        copy_at_fork({start, static_cast<std::size_t>(round_up(bytes, ::getpagesize()))});
        return start;
    } catch (const Error&) {
        if (offset >= 0)
            arena_.discard(offset, bytes);
        return nullptr;
    }
}

bool SharedHeap::try_free(const std::byte* start) {
    const auto found = blocks_.extract(start);
    if (!found)
        return false;
    stop_copying_at_fork(start);
    arena_.discard(found.mapped().offset, found.mapped().mapping.size());
    return true;
}

const SharedHeap::Block* SharedHeap::find(std::span<const std::byte> memory) const {
    const auto after = blocks_.upper_bound(memory.data());
    if (after == blocks_.begin())
        return nullptr;
    const auto& [start, block] = *std::prev(after);
    return memory.data() - start + std::ssize(memory) <= block.mapping.size() ? &block : nullptr;
}

} // namespace tutti::memory
