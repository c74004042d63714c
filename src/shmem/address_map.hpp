#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tutti::shmem {

/// A range of this process's addresses that has a counterpart in every PE.
struct Segment {
    std::uintptr_t offset_of(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - start; }

    std::uintptr_t start;
    std::size_t size;
    /// Where each PE's counterpart is mapped here; null for those that only messages reach.
    std::byte* const* views;
};

/// All that a call needs in order to work by loads and stores. It is read without the engine's lock, so segments are
/// only ever added while OpenSHMEM runs. Zeros mean that nothing is symmetric.
struct AddressMap {
    [[gnu::always_inline]] const Segment* find(const void* address, std::size_t bytes) const {
        const Segment* end = segments.data() + segment_count.load(std::memory_order_acquire);
        for (const Segment* segment = segments.data(); segment != end; ++segment)
            if (const std::uintptr_t offset = segment->offset_of(address); offset < segment->size)
                return bytes <= segment->size - offset ? segment : nullptr;
        return nullptr;
    }

    bool has_pe(int pe) const { return static_cast<unsigned>(pe) < static_cast<unsigned>(pe_count); }

    /// Where a PE's copy of an object is mapped. Null if it is not, or if an argument is wrong.
    [[gnu::always_inline]] std::byte* view(const void* address, std::size_t bytes, int pe) const {
        const Segment* segment = find(address, bytes);
        if (!segment || !has_pe(pe) || !segment->views[pe]) [[unlikely]]
            return nullptr;
        return segment->views[pe] + segment->offset_of(address);
    }

    std::atomic<std::size_t> segment_count;
    int pe_count;
    int own_pe;
    /// Whether some PE is reached by messages.
    bool uses_messages;
    /// Whether operations on one PE may overtake each other, as stores, messages and a transport's own puts do.
    bool mixes_paths;
    /// Whether atomics of 64 bits are left to network adapters, whose own are not atomic against the processor's.
    bool leaves_words_to_adapters;
    /// Whether to spin on a word would hold up its writer, who needs this process's progress or its CPU.
    bool must_poll;
    std::array<Segment, 64> segments;
};

} // namespace tutti::shmem
