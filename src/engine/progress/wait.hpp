#pragma once

#include "engine/progress/activity.hpp"
#include "engine/progress/progress.hpp"

#include <chrono>
#include <cstdint>

namespace tutti::engine {

/// How a sleeping process learns that what it waits for may have happened.
enum class Wakeup : std::uint8_t {
    doorbell, ///< by a packet, a ring of its doorbell or wake_own_threads()
    memory,   ///< it does not: a process of the job writes plain memory, so it looks again after a short sleep
    variable, ///< likewise, but it is the program's, so a forked child or a signal handler may write it too
    timeout,  ///< likewise, but the cause may lie outside the job, so the wait is never taken for a deadlock
};

/// Passes the time of a wait in which nothing happens: spins, then yields, then sleeps. It never spins where
/// processes outnumber CPUs, and lets other threads into the library meanwhile.
class Idler {
public:
    explicit Idler(Wakeup wakeup) : wakeup_(wakeup) {}
    Idler(const Idler&) = delete;
    ~Idler() {
        if (has_armed_network_) [[unlikely]]
            hand_over_network();
    }

    void idle();
    void reset() { rounds_ = 0; }

private:
    /// All that follows the spinning.
    void rest();
    static void yield(std::chrono::steady_clock::time_point start);
    /// Attends to what a long wait must, on every channel. False if anything happened.
    bool look_around(bool prepares_to_sleep);
    static void hand_over_network() noexcept;

    std::uint64_t rounds_ = 0;
    Wakeup wakeup_;
    bool has_looked_around_ = false;
    bool has_armed_network_ = false;
    std::chrono::steady_clock::time_point sleep_from_;
    std::chrono::microseconds nap_{};
    /// What the next turn sleeps on: a ticket of the doorbell, or 0, and the network's descriptor, or -1.
    std::uint32_t ticket_ = 0;
    int descriptor_ = -1;
    std::uint32_t last_ticket_ = 0;
};

/// Keeps messages moving until `is_over` holds, which may throw.
template <typename Condition>
void wait_until(Condition is_over, Wakeup wakeup = Wakeup::doorbell) {
    for (Idler idler(wakeup); !is_over();) {
        if (progress())
            idler.reset();
        else
            idler.idle();
    }
}

inline void wait(const Activity& activity) {
    wait_until([&] { return activity.is_done(); });
}

/// One round of progress for a call that must not block. Programs spin on such calls, so where processes outnumber
/// CPUs every few rounds that found nothing give the CPU away. True if anything happened.
bool poll();
/// For a call that has other work to do.
bool poll_without_yield();

/// Follows a change, made by a call and not by a packet, that another thread of this process may be waiting for.
void wake_own_threads();

/// Reads what has arrived, and waits until every packet that this process owes has left it and every matched message
/// has come in. It does not wait for messages that nothing has matched.
void finish_transfers();

} // namespace tutti::engine
