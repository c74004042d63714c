#pragma once

#include "base/numbers.hpp"

#include <cstddef>
#include <span>

namespace tutti::os {

/// A usual size, where the system does not say.
Count last_level_cache_bytes();

/// memcpy whose stores go straight to memory, where the processor can do that. It saves reading each line first.
void copy_past_cache(std::byte* to, std::span<const std::byte> from);

} // namespace tutti::os
