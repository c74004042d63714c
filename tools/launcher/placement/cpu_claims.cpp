#include "launcher/placement/cpu_claims.hpp"

#include <fcntl.h>

#include <algorithm>

namespace tutti::launcher {
namespace {

struct flock lock_on(short type, std::int64_t first, std::int64_t count) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
}

} // namespace

CpuClaims::CpuClaims(const std::string& machine_description)
    : device_(::open("/dev/full", O_WRONLY | O_CLOEXEC)),
      first_byte_(machine_description.empty()
                      ? 0
                      : std::int64_t{os::most_cpus} *
                            static_cast<std::uint32_t>(std::hash<std::string>()(machine_description))) {}

bool CpuClaims::are_free(const os::CpuList& cpus) const {
    return std::ranges::all_of(cpus, [this](int cpu) {
        struct flock lock = lock_on(F_WRLCK, first_byte_ + cpu, 1);
        return ::fcntl(device_.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK;
    });
}

bool CpuClaims::take(os::CpuList cpus) {
    std::ranges::sort(cpus);
    for (auto first = cpus.begin(); first != cpus.end();) {
        const auto gap = std::adjacent_find(first, cpus.end(), [](int cpu, int next) { return next > cpu + 1; });
        const auto last = gap == cpus.end() ? gap - 1 : gap;
        struct flock lock = lock_on(F_WRLCK, first_byte_ + *first, *last - *first + 1);
        if (::fcntl(device_.get(), F_OFD_SETLK, &lock) != 0 && errno == EAGAIN) {
            lock = lock_on(F_UNLCK, first_byte_, os::most_cpus);
            ::fcntl(device_.get(), F_OFD_SETLK, &lock);
            return false;
        }
        first = last + 1;
    }
    return true;
}

} // namespace tutti::launcher
