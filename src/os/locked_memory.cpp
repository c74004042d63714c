#include "os/locked_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

namespace tutti::os {

std::optional<Count> lock_limit() {
    rlimit limit{};
    ::getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_max > static_cast<rlim_t>(INT64_MAX))
        return {};
    const std::size_t bytes = limit.rlim_max + mib;
    // Only the kernel knows whether a capability lifts the limit. This touches no page.
    void* const trial =
        ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED)
        return static_cast<Count>(limit.rlim_max);
    ::munmap(trial, bytes);
    return {};
}

} // namespace tutti::os
