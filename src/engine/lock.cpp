#include "engine/lock.hpp"

#include "os/thread.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace tutti::engine {
namespace {

// All of these are guarded by the lock.
constinit Presence* favourite = nullptr;
constinit bool gives_favours = true;
constinit const Presence* last_holder = nullptr;
constinit long streak = 0;
/// Taking the favour away costs as much as some hundred entries, so each time it gets harder to earn.
constinit long streak_for_favour = 0;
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

[[gnu::noinline]] void Lock::suspend_favour() {
    favourite->is_favoured.store(false, std::memory_order_relaxed);
    // From here on, either the favourite sees that it has lost the favour, or this thread sees its call.
    os::fence_all_threads();
    poll_until(contenders, [] { return !favourite->call.load(std::memory_order_acquire); });
}

[[gnu::noinline]] void Lock::grant_favour() {
    // A thread's presence ends with the thread, and a forked child has no thread but the one that forked.
    static const pthread_key_t at_thread_exit = [] {
        pthread_atfork(nullptr, nullptr, [] {
            favourite = presence.is_favoured ? &presence : nullptr;
            contenders = 0;
            release();
        });
        pthread_key_t key{};
        gives_favours = 0 == pthread_key_create(&key, [](void*) {
                            presence.call = nullptr;
                            acquire();
                            if (presence.is_favoured.exchange(false))
                                favourite = nullptr;
                            release();
                        });
        return key;
    }();
    if (!gives_favours || pthread_setspecific(at_thread_exit, &presence) != 0)
        return;
    favourite = &presence;
    presence.is_favoured.store(true, std::memory_order_relaxed);
}

bool Lock::enter(Call* call) {
    // Whoever holds the lock may be waiting for this thread to be out.
    presence.call.store(nullptr, std::memory_order_release);
    acquire();
    if (favourite && favourite != &presence) [[unlikely]] {
        suspend_favour();
        favourite = nullptr;
        streak_for_favour = std::clamp(2 * streak_for_favour, shortest_streak, longest_streak);
    }
    streak = last_holder == &presence ? streak + 1 : 0;
    last_holder = &presence;
    if (streak >= streak_for_favour && gives_favours) [[unlikely]]
        grant_favour();
    presence.call.store(call, std::memory_order_relaxed);
    if (!favourite)
        return true;
    release();
    return false;
}

bool Lock::try_visit() {
    if (held.exchange(true, std::memory_order_acquire))
        return false;
    if (favourite && favourite->call.load(std::memory_order_relaxed)) {
        release();
        return false;
    }
    if (favourite)
        suspend_favour();
    return true;
}

void Lock::end_visit() {
    if (favourite)
        favourite->is_favoured.store(true, std::memory_order_release);
    release();
}

bool Lock::prepare_for_threads() {
    if (os::can_fence_all_threads())
        return false;
    const bool was_favoured = presence.is_favoured.exchange(false);
    if (was_favoured)
        acquire();
    gives_favours = false;
    favourite = nullptr;
    return was_favoured;
}

} // namespace tutti::engine
