#pragma once

#include "engine/progress/relax.hpp"

#include <atomic>

namespace tutti::engine {

class Call;

/// What the lock knows of one thread.
struct Presence {
    /// The innermost call that the thread is at work in, if any.
    std::atomic<Call*> call = nullptr;
    std::atomic<bool> has_bias = false;
};

/// The engine's one lock. It is held briefly, since waits and callbacks let go of it, so contenders poll.
///
/// Most processes call from one thread, whatever their thread level, and an atomic exchange would make each call wait
/// for the packets of the one before to leave the core. So the lock is biased to one thread, which gets in with a plain
/// store and a plain load. Any other thread takes the bias away first, and has the kernel supply the missing fence.
class Lock {
public:
    static Presence& own() { return presence; }

    /// False if the thread lacks the bias, and must go on to `enter`.
    [[gnu::always_inline]] static bool try_enter_by_bias(Call* call) {
        presence.call.store(call, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return presence.has_bias.load(std::memory_order_acquire);
    }
    /// True if the thread now holds the lock, false if it has the bias instead.
    static bool enter(Call* call);
    static void release() { held.store(false, std::memory_order_release); }
    static bool is_wanted() { return contenders.load(std::memory_order_relaxed) > 0; }

    /// For a thread of the library's own: gets in only if no other thread is there, and hands the bias back after.
    static bool try_visit();
    static void end_visit();

    /// Precedes the first use by several threads at once. True if this thread had to trade the bias for the lock.
    static bool prepare_for_threads();

private:
    static void acquire();
    static void contend();
    static void suspend_bias();
    static void grant_bias();

    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Presence presence;
    static inline constinit std::atomic<bool> held = false;
    static inline constinit std::atomic<int> contenders = 0;
};

} // namespace tutti::engine
