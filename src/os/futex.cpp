#include "os/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace tutti::os {

void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, std::chrono::nanoseconds timeout) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
    const timespec relative{seconds.count(), (timeout - seconds).count()};
    ::syscall(SYS_futex, &word, FUTEX_WAIT, expected, &relative);
}

void futex_wake_all(const std::atomic<std::uint32_t>& word) {
    ::syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

} // namespace tutti::os
