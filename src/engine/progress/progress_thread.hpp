#pragma once

#include "engine/progress/lock.hpp"
#include "engine/progress/sleepers.hpp"
#include "transport/shm/layout.hpp"

#include <pthread.h>

// Asynchronous progress: a thread runs progress while the program computes.
//
// That takes time from the computation, so the thread is woken only when it pays: by a peer of the node that has waited
// in vain (see AbsentPeers), or by the network while others may access this process's memory. While a long nonblocking
// operation is pending it also looks every few milliseconds. It never waits for the lock.
namespace tutti::engine {

/// A message of up to this size takes less time than waking a thread does.
inline constexpr Count overlap_bytes = 64 * kib;

class ProgressThread {
public:
    ProgressThread(Lock& lock, transport::shm::Doorbell& doorbell)
        : lock_(lock), doorbell_(doorbell), sleepers_(doorbell.progress_thread) {}

    /// Follows the opening of the network.
    void watch_network();
    /// The program has nothing to do, so its peers no longer spare it any copying.
    void note_idle_caller() const {
        if (doorbell_.is_computing.load(std::memory_order_relaxed) && !this_thread.is_background) [[unlikely]]
            doorbell_.is_computing.store(false, std::memory_order_relaxed);
    }
    /// Joins the thread, if there is one. The next need starts another.
    void stop();

private:
    friend class Overlap;
    friend class PassiveTarget;
    struct Outlook;

    void start();
    void begin_transfer(int channel);
    void end_transfer(int channel);
    void wake();

    void run();
    bool has_transfers() const;
    bool serves_network() const { return targets_ > 0 && has_network_; }
    Outlook visit(bool may_park);

    Lock& lock_;
    transport::shm::Doorbell& doorbell_;
    Sleepers sleepers_;
    std::optional<pthread_t> thread_;
    bool cannot_start_ = false;
    /// Each is guarded by its channel's lock.
    std::array<long, most_channels> transfers_{};
    std::atomic<int> targets_ = 0;
    std::atomic<bool> has_network_ = false;
    std::atomic<bool> has_had_transfer_ = false;
    /// Whether it has stopped looking by itself. The thread sets it inside the lock.
    std::atomic<bool> is_parked_ = false;
    std::atomic<bool> is_stopping_ = false;
};

/// Part of a request: has its operation go on while the program computes, until the call that completes it.
class Overlap {
public:
    Overlap() = default;
    Overlap(const Overlap&) = delete;
    Overlap& operator=(const Overlap&) = delete;
    ~Overlap() { end(); }

    void begin(int channel);
    void end() {
        if (channel_ != none) [[unlikely]]
            close();
    }

private:
    static constexpr std::int8_t none = -1;

    void close();

    std::int8_t channel_ = none;
};

/// While one lives, others' one-sided operations on this process advance whatever the program does.
class PassiveTarget {
public:
    PassiveTarget();
    PassiveTarget(const PassiveTarget&) = delete;
    PassiveTarget& operator=(const PassiveTarget&) = delete;
    ~PassiveTarget() { --thread_.targets_; }

private:
    ProgressThread& thread_;
};

} // namespace tutti::engine
