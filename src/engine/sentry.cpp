#include "engine/sentry.hpp"

#include "os/descriptor.hpp"
#include "os/thread.hpp"

#include <poll.h>

namespace tutti::engine {

Sentry::Sentry(transport::shm::Doorbell& doorbell, Ring ring) : doorbell_(doorbell), ring_(ring) {
    pthread_detach(os::start_thread(os::Duty::sentry, [this] { run(); }));
}

void Sentry::watch(int descriptor) {
    descriptor_ = descriptor;
    if (!is_asked_.exchange(1))
        os::futex_wake_all(is_asked_);
}

void Sentry::run() {
    for (;;) {
        while (!is_asked_)
            os::futex_wait(is_asked_, 0, std::chrono::hours(24));
        os::wait_for(descriptor_, POLLIN, os::never);
        // In this order, a sleeper that asks in between is woken at once, and asks again.
        is_asked_ = 0;
        (doorbell_.*ring_)();
    }
}

} // namespace tutti::engine
