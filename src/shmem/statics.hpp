#pragma once

#include "shmem/space.hpp"

namespace tutti::shmem {

/// Collective. Whether the executable's variables can move to shared memory, or have. A store between their copy and
/// the switch of pages would be lost, so no PE may have another thread.
bool can_share_statics(coll::CollectiveGroup& world);

/// Collective. Makes the executable's global and static variables symmetric. If the space shares them, the first call
/// moves them to shared memory for good, at the addresses that they have.
void add_statics(Space& space);

/// Whether the bytes are among the executable's constants, which every PE has alike.
bool is_constant(const void* address, std::size_t bytes);

} // namespace tutti::shmem
