#include "engine/call.hpp"

#include <sched.h>
#include <unistd.h>

#include <utility>

namespace tutti::engine {

void Lock::contend() {
    constexpr int spins = 64;
    constexpr int yields = 1024;
    constexpr int nap_microseconds = 50;

    contenders_.fetch_add(1, std::memory_order_relaxed);
    for (long tries = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
         ++tries) {
        if (tries < spins)
            relax_cpu();
        else if (tries < spins + yields)
            sched_yield();
        else
            usleep(nap_microseconds);
    }
    contenders_.fetch_sub(1, std::memory_order_relaxed);
}

Call* Call::outermost() {
    Call* call = innermost;
    while (call && call->outer_)
        call = call->outer_;
    return call;
}

void Call::allow_threads() {
    if (Call* call = outermost(); call && !std::exchange(call->holds_lock_, true))
        lock.acquire();
    threaded.store(true, std::memory_order_relaxed);
}

Unlocked::Unlocked() : outermost_(Call::outermost()), innermost_(std::exchange(Call::innermost, nullptr)) {
    if (outermost_ && outermost_->holds_lock_)
        Call::lock.release();
}

Unlocked::~Unlocked() {
    Call::innermost = innermost_;
    if (!outermost_)
        return;
    // A callback may have switched the lock on meanwhile.
    outermost_->holds_lock_ |= Call::is_threaded();
    if (outermost_->holds_lock_)
        Call::lock.acquire();
}

} // namespace tutti::engine
