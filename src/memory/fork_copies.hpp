#pragma once

#include <cstddef>
#include <span>

// Shared pages that the program takes for private ones. A child of fork must have its own, as they were at the fork.
namespace tutti::memory {

void copy_at_fork(std::span<std::byte> pages);
void stop_copying_at_fork(const std::byte* start);

/// Copies the pages into `zeros`, and moves that mapping to their address. False if the kernel refuses, with errno set.
bool move_into(std::span<std::byte> pages, void* zeros);

} // namespace tutti::memory
