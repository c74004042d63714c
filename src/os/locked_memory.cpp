#include "os/locked_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

namespace tutti::os {

std::optional<Count> lock_limit_below(Count bytes) {
    rlimit limit{};
    ::getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_max >= static_cast<rlim_t>(bytes))
        return {};
    // Only the kernel knows whether a capability lifts the limit. This touches no page.
    void* const trial =
        ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED)
        return static_cast<Count>(limit.rlim_max);
    ::munmap(trial, bytes);
    return {};
}

} // namespace tutti::os
