#pragma once

#include "base/numbers.hpp"
#include "os/net/wake_socket.hpp"
#include "transport/shm/bell.hpp"

#include <optional>

namespace tutti::engine {

/// The threads that sleep on one bell of this process.
///
/// No system call sleeps on a futex and on descriptors at once. So with a network, one of them sleeps in ppoll, on the
/// network and on a socket that whoever rings the bell also writes to. The others keep to the futex.
class Sleepers {
public:
    explicit Sleepers(transport::shm::Bell& bell) : bell_(bell) {}

    /// Precedes any sleep on a descriptor.
    void open_socket() { socket_.emplace(); }

    /// Sleeps outside the lock, unless the bell has rung since it gave the ticket. `descriptor` may be -1.
    void sleep(std::uint32_t ticket, int descriptor, std::chrono::microseconds timeout);
    /// Ends a wait that has slept with a descriptor, so that another thread takes its place in ppoll.
    void hand_over_polling() const;
    /// Gives the CPU away, outside the lock.
    void yield();

    /// Whether a thread has left the lock in one of those two ways, and will run progress when it is back.
    bool is_any_away() const { return away_.load(std::memory_order_relaxed) > 0; }
    /// Follows whatever may end another thread's wait.
    void wake_if_any() const {
        if (is_any_away()) [[unlikely]]
            bell_.wake();
    }

    Count sleeps() const { return sleeps_; }

private:
    void poll(std::uint32_t ticket, int descriptor, std::chrono::microseconds timeout);

    transport::shm::Bell& bell_;
    std::optional<os::WakeSocket> socket_;
    std::atomic<int> away_ = 0;
    /// Of those that would sleep on the descriptor.
    std::atomic<int> pollers_ = 0;
    std::atomic<bool> is_polled_ = false;
    std::atomic<Count> sleeps_ = 0;
};

} // namespace tutti::engine
