#pragma once

#include "os/descriptor.hpp"
#include "transport/shm/layout.hpp"

#include <pthread.h>

namespace tutti::engine {

/// A thread that rings the doorbell when a descriptor becomes readable, since no system call sleeps on a futex and on
/// descriptors at once. It starts with the first sleep of a process that has a network.
class Sentry {
public:
    using Ring = void (transport::shm::Doorbell::*)();

    explicit Sentry(transport::shm::Doorbell& doorbell, Ring ring = &transport::shm::Doorbell::wake);
    Sentry(const Sentry&) = delete;
    Sentry& operator=(const Sentry&) = delete;
    ~Sentry();

    /// Has the bell rung once.
    void watch(int descriptor);

private:
    void run();

    transport::shm::Doorbell& doorbell_;
    Ring ring_;
    std::atomic<int> descriptor_ = -1;
    std::atomic<std::uint32_t> is_asked_ = 0;
    std::atomic<bool> stopping_ = false;
    /// An eventfd, which ends the thread's poll.
    os::Descriptor interruption_;
    pthread_t thread_{};
};

} // namespace tutti::engine
