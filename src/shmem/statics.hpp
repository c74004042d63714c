#pragma once

#include "shmem/space.hpp"

namespace tutti::shmem {

/// Collective. Makes the executable's global and static variables symmetric. Where PEs share memory, the first call
/// moves the variables there for good, at the addresses that they have; no other thread may write one meanwhile.
void add_statics(Space& space);

/// Whether the bytes are among the executable's constants, which every PE has alike.
bool is_constant(const void* address, std::size_t bytes);

} // namespace tutti::shmem
