#include "os/thread.hpp"

#include "base/error.hpp"

#include <cerrno>
#include <csignal>

namespace tutti::os {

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

} // namespace tutti::os
