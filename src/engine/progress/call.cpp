#include "engine/progress/call.hpp"

namespace tutti::engine {
namespace {

void enter_anew(ChannelSet wanted, Entry entry) {
    Lock::leave();
    this_thread.lock->enter(wanted, entry);
}

} // namespace

[[gnu::noinline]] void Call::enter_all(Lock& lock) {
    if (this_thread.call)
        return enter_nested();
    lock.enter(every_channel);
    if (lock.observer)
        lock.observer->entered(*this);
}

[[gnu::noinline]] void Call::enter_nested() {
    widen();
    outer_ = this_thread.call;
    ++this_thread.nested_calls;
    this_thread.must_leave = true;
}

[[gnu::noinline]] void Call::leave() const {
    if (this_thread.nested_calls > 0) [[unlikely]] {
        --this_thread.nested_calls;
        this_thread.call = outer_;
    } else {
        if (this_thread.lock->observer) [[unlikely]]
            this_thread.lock->observer->left();
        this_thread.call = nullptr;
        Lock::leave();
    }
}

void Call::widen() {
    if (!this_thread.call)
        return;
    if (holds(every_channel))
        this_thread.wanted = every_channel;
    else
        enter_anew(every_channel, Entry::borrow);
}

void Call::allow_threads() {
    const Unlocked outside;
    this_thread.lock->allow_threads();
}

void Call::observe_all(CallObserver& observer) {
    this_thread.lock->observer = &observer;
    const Unlocked outside;
    this_thread.lock->stop_biasing();
}

void Call::allow_concurrent_callers() {
    allow_threads();
    this_thread.lock->has_concurrent_callers = true;
}

Widened::Widened(ChannelSet needed)
    : wanted_(this_thread.wanted), entry_(this_thread.entry), has_moved_(!holds(needed)) {
    if (has_moved_)
        enter_anew(every_channel, Entry::borrow);
    else
        this_thread.wanted |= needed;
}

Widened::~Widened() {
    if (has_moved_)
        enter_anew(wanted_, entry_);
    else if (this_thread.entry == entry_)
        this_thread.wanted = wanted_;
}

Unlocked::Unlocked()
    : call_(std::exchange(this_thread.call, nullptr)), nested_calls_(std::exchange(this_thread.nested_calls, 0)),
      wanted_(this_thread.wanted), entry_(this_thread.entry) {
    if (call_)
        Lock::leave();
}

Unlocked::~Unlocked() {
    this_thread.call = call_;
    this_thread.nested_calls = nested_calls_;
    if (call_)
        this_thread.lock->enter(wanted_, entry_);
}

} // namespace tutti::engine
