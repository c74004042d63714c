#include "engine/progress/lock.hpp"

#include "os/thread.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace tutti::engine {
namespace {

// All of these are guarded by the lock.
constinit Presence* bias_owner = nullptr;
constinit bool grants_bias = true;
constinit const Presence* last_holder = nullptr;
constinit long streak = 0;
/// Taking the bias away costs as much as some hundred entries, so each time it gets harder to earn.
constinit long streak_for_bias = 0;
constexpr long shortest_streak = 256;
constexpr long longest_streak = 64L * 1024;

template <typename Condition>
void poll_until(std::atomic<int>& contenders, Condition is_over) {
    constexpr int spins = 64;
    constexpr int yields = 1024;
    constexpr int nap_microseconds = 50;

    contenders.fetch_add(1, std::memory_order_relaxed);
    for (long tries = 0; !is_over(); ++tries) {
        if (tries < spins)
            relax_cpu();
        else if (tries < spins + yields)
            sched_yield();
        else
            usleep(nap_microseconds);
    }
    contenders.fetch_sub(1, std::memory_order_relaxed);
}

} // namespace

void Lock::acquire() {
    if (held.exchange(true, std::memory_order_acquire)) [[unlikely]]
        contend();
}

[[gnu::noinline]] void Lock::contend() {
    poll_until(contenders,
               [] { return !held.load(std::memory_order_relaxed) && !held.exchange(true, std::memory_order_acquire); });
}

[[gnu::noinline]] void Lock::suspend_bias() {
    bias_owner->has_bias.store(false, std::memory_order_relaxed);
    // From here on, either the owner of the bias sees that it has lost the bias, or this thread sees its call.
    os::fence_all_threads();
    poll_until(contenders, [] { return !bias_owner->call.load(std::memory_order_acquire); });
}

[[gnu::noinline]] void Lock::grant_bias() {
    // A thread's presence ends with the thread, and a forked child has no thread but the one that forked.
    static const pthread_key_t at_thread_exit = [] {
        pthread_atfork(nullptr, nullptr, [] {
            bias_owner = presence.has_bias ? &presence : nullptr;
            contenders = 0;
            release();
        });
        pthread_key_t key{};
        grants_bias = 0 == pthread_key_create(&key, [](void*) {
                          presence.call = nullptr;
                          acquire();
                          if (presence.has_bias.exchange(false))
                              bias_owner = nullptr;
                          release();
                      });
        return key;
    }();
    if (!grants_bias || pthread_setspecific(at_thread_exit, &presence) != 0)
        return;
    bias_owner = &presence;
    presence.has_bias.store(true, std::memory_order_relaxed);
}

bool Lock::enter(Call* call) {
    // Whoever holds the lock may be waiting for this thread to be out.
    presence.call.store(nullptr, std::memory_order_release);
    acquire();
    if (bias_owner && bias_owner != &presence) [[unlikely]] {
        suspend_bias();
        bias_owner = nullptr;
        streak_for_bias = std::clamp(2 * streak_for_bias, shortest_streak, longest_streak);
    }
    streak = last_holder == &presence ? streak + 1 : 0;
    last_holder = &presence;
    if (streak >= streak_for_bias && grants_bias) [[unlikely]]
        grant_bias();
    presence.call.store(call, std::memory_order_relaxed);
    if (!bias_owner)
        return true;
    release();
    return false;
}

bool Lock::try_visit() {
    if (held.exchange(true, std::memory_order_acquire))
        return false;
    if (bias_owner && bias_owner->call.load(std::memory_order_relaxed)) {
        release();
        return false;
    }
    if (bias_owner)
        suspend_bias();
    return true;
}

void Lock::end_visit() {
    if (bias_owner)
        bias_owner->has_bias.store(true, std::memory_order_release);
    release();
}

bool Lock::prepare_for_threads() {
    if (os::can_fence_all_threads())
        return false;
    const bool had_bias = presence.has_bias.exchange(false);
    if (had_bias)
        acquire();
    grants_bias = false;
    bias_owner = nullptr;
    return had_bias;
}

} // namespace tutti::engine
