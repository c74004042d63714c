#pragma once

#include "transport/shm/layout.hpp"

namespace tutti::engine {

/// A thread that rings the doorbell when a descriptor becomes readable, since no system call sleeps on a futex and on
/// descriptors at once. It starts with the first sleep of a process that has a network, and lasts as long as that.
class Sentry {
public:
    using Ring = void (transport::shm::Doorbell::*)();

    explicit Sentry(transport::shm::Doorbell& doorbell, Ring ring = &transport::shm::Doorbell::wake);

    /// Has the bell rung once.
    void watch(int descriptor);

private:
    [[noreturn]] void run();

    transport::shm::Doorbell& doorbell_;
    Ring ring_;
    std::atomic<int> descriptor_ = -1;
    std::atomic<std::uint32_t> is_asked_ = 0;
};

} // namespace tutti::engine
