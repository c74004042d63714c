#pragma once

#include "os/futex.hpp"
#include "os/net/wake_socket.hpp"

#include <atomic>

namespace tutti::transport::shm {

/// What some threads of a process sleep on. A sleeper arms it, looks once more, and sleeps while the state is its
/// ticket. The state only grows, so a second thread that arms it again cannot hide a ring from the first.
struct Bell {
    /// Gives the ticket, which is odd.
    std::uint32_t arm() { return state.fetch_or(1) | 1; }

    /// Ringing has no fence, which would stall a sender until its packet had left the core. So it can miss a sleeper
    /// that armed the bell within that instant; the sleeper allows for it by keeping its first sleep short.
    [[gnu::always_inline]] void ring() {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (state.load(std::memory_order_relaxed) & 1) [[unlikely]]
            wake();
    }

    [[gnu::noinline]] void wake() {
        std::uint32_t ticket = state;
        if (!(ticket & 1) || !state.compare_exchange_strong(ticket, ticket + 1))
            return;
        os::futex_wake_all(state);
        if (const std::uint64_t name = socket)
            os::WakeSocket::wake(name);
    }

    std::atomic<std::uint32_t> state;
    /// The name of the os::WakeSocket on which one of the sleepers waits, or 0.
    std::atomic<std::uint64_t> socket;
};

} // namespace tutti::transport::shm
