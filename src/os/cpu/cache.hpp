#pragma once

#include "base/numbers.hpp"

#include <cstddef>
#include <span>

namespace tutti::os {

// Each gives a usual size where the system does not say.
Count first_level_cache_bytes();
Count second_level_cache_bytes();
Count last_level_cache_bytes();

/// memcpy whose stores go straight to memory, where the processor can do that. It saves reading each line first.
void copy_past_cache(std::byte* to, std::span<const std::byte> from);

/// Waits for this core's stores, so that copy_past_cache can be timed against memcpy.
void drain_stores();

/// Starts to take a cache line from the other cores, for a store that will follow.
inline void claim_line(const void* line) {
#ifdef __x86_64__
    // The builtin would need a flag that excludes old processors.
    asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(line)));
#else
    __builtin_prefetch(line, 1);
#endif
}

} // namespace tutti::os
