#pragma once

#include "transport/shm/layout.hpp"

// Reaching another process's private memory through the kernel, which containers and security modules may refuse.
namespace tutti::transport::shm {

/// Lets the descendants of `ancestor` reach this one. They read `signature`, its name, for as long as it lives.
void allow_cross_memory(Doorbell& own, const ProcessName& signature, int ancestor);

/// False if the kernel refuses, and then `to` may hold anything.
bool try_read(const Doorbell& theirs, ProcessName from, std::uint64_t address, std::span<std::byte> to);
bool try_write(const Doorbell& theirs, ProcessName in, std::uint64_t address, std::span<const std::byte> from);

} // namespace tutti::transport::shm
