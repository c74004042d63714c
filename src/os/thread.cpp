#include "os/thread.hpp"

#include "base/error.hpp"

#include <linux/membarrier.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace tutti::os {
namespace {

long membarrier(membarrier_cmd command) {
    return syscall(SYS_membarrier, command, 0, 0);
}

} // namespace

pthread_t start_thread(const char* name, void* (*run)(void*), void* argument) {
    // A thread inherits its creator's mask.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const int error = pthread_create(&thread, nullptr, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error != 0) {
        errno = error;
        fail_with_errno(ErrorClass::other, fmt::format("cannot start the thread {}", name));
    }
    pthread_setname_np(thread, name);
    return thread;
}

bool can_fence_all_threads() {
    // Registering takes milliseconds once there are other threads, and is then put off until the first fence.
    static const bool can = [] {
        if (__libc_single_threaded)
            return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0;
        const long commands = membarrier(MEMBARRIER_CMD_QUERY);
        return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
    }();
    return can;
}

void fence_all_threads() {
    if (can_fence_all_threads() && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) {
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    }
}

} // namespace tutti::os
