#include "engine/progress/sentry.hpp"

#include "os/thread.hpp"

#include <poll.h>
#include <sys/eventfd.h>

namespace tutti::engine {

Sentry::Sentry(transport::shm::Doorbell& doorbell, Ring ring)
    : doorbell_(doorbell), ring_(ring),
      interruption_(os::Descriptor::checked(::eventfd(0, EFD_CLOEXEC), "create an eventfd")) {
    thread_ = os::start_thread(os::Duty::sentry, [this] { run(); });
}

Sentry::~Sentry() {
    stopping_ = true;
    ::eventfd_write(interruption_.get(), 1);
    watch(-1);
    pthread_join(thread_, nullptr);
}

void Sentry::watch(int descriptor) {
    descriptor_ = descriptor;
    if (!is_asked_.exchange(1))
        os::futex_wake_all(is_asked_);
}

void Sentry::run() {
    while (!stopping_) {
        while (!is_asked_)
            os::futex_wait(is_asked_, 0, std::chrono::hours(24));
        std::array<pollfd, 2> watched{{{descriptor_, POLLIN, 0}, {interruption_.get(), POLLIN, 0}}};
        ::poll(watched.data(), watched.size(), -1);
        // In this order, a sleeper that asks in between is woken at once, and asks again.
        is_asked_ = 0;
        (doorbell_.*ring_)();
    }
}

} // namespace tutti::engine
