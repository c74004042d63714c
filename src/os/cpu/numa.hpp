#pragma once

#include <cstddef>
#include <span>

namespace tutti::os {

inline constexpr int no_numa_domain = -1;

/// The NUMA domain of the CPU that this thread runs on; no_numa_domain on a machine that has only one.
int current_numa_domain();
/// Has the whole pages of `memory` made in that domain, whichever process touches them first. It is only a wish.
void prefer_numa_domain(std::span<std::byte> memory, int domain);

} // namespace tutti::os
