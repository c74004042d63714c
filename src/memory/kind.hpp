#pragma once

#include "memory/gpu/driver.hpp"
#include "os/loaded_libraries.hpp"

namespace tutti::memory {

/// Whether an address is in a GPU's device memory or managed memory, which only its driver may copy. Pinned memory
/// counts as the host's.
[[gnu::always_inline]] inline bool is_on_gpu(const void* address) {
    return __builtin_expect(os::may_have_new_libraries(), false) && gpu::find_allocation(address);
}

} // namespace tutti::memory
