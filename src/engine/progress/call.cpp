#include "engine/progress/call.hpp"

namespace tutti::engine {

Call* Call::outermost() {
    Call* call = innermost();
    while (call && call->outer_)
        call = call->outer_;
    return call;
}

void Call::allow_threads() {
    if (Lock::prepare_for_threads()) {
        if (Call* call = outermost())
            call->holds_lock_ = true;
        else
            Lock::release();
    }
    threaded.store(true, std::memory_order_relaxed);
}

void Call::allow_concurrent_callers() {
    allow_threads();
    concurrent_callers.store(true, std::memory_order_relaxed);
}

Unlocked::Unlocked() : outermost_(Call::outermost()), innermost_(Call::innermost()) {
    if (!outermost_)
        return;
    count_away(1);
    Lock::own().call.store(nullptr, std::memory_order_release);
    if (outermost_->holds_lock_)
        Lock::release();
}

Unlocked::~Unlocked() {
    if (!outermost_)
        return;
    outermost_->holds_lock_ = !Lock::try_enter_by_bias(innermost_) && Lock::enter(innermost_);
    count_away(-1);
}

} // namespace tutti::engine
