#include "os/descriptor_limit.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tutti::os {
namespace {

/// The hard limit may be in the millions, and some programs close every number below the soft one before an exec.
bool double_soft_limit() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= limit.rlim_max)
        return false;
    limit.rlim_cur = std::min(std::max<rlim_t>(2 * limit.rlim_cur, 1), limit.rlim_max);
    return ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

/// Leaves the program the upper half of the numbers that it can use.
int move_out_of_the_way(int number) {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    const int usable = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, FD_SETSIZE));
    if (number < usable / 2 || number >= usable)
        return number;
    int moved = -1;
    while ((moved = ::fcntl(number, F_DUPFD_CLOEXEC, usable)) < 0)
        if (!double_soft_limit())
            return number;
    ::close(number);
    return moved;
}

} // namespace

int open_past_soft_limit(const std::function<int()>& call) {
    int number = -1;
    while ((number = call()) < 0)
        if (errno != EMFILE || !double_soft_limit())
            return number;
    return move_out_of_the_way(number);
}

} // namespace tutti::os
