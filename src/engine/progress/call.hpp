#pragma once

#include "engine/progress/lock.hpp"

namespace tutti::engine {

/// One call into the library, on the stack of the thread that makes it. It has the lock or its bias, and so guards
/// every object of the core. Errors and reports take the call's name and site from it.
class Call {
public:
    [[gnu::always_inline]] Call(const char* name, const void* site) : name_(name), site_(site), outer_(innermost()) {
        if (!Lock::try_enter_by_bias(this) && !outer_) [[unlikely]]
            holds_lock_ = Lock::enter(this);
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    [[gnu::always_inline]] ~Call() {
        Lock::own().call.store(outer_, std::memory_order_release);
        if (holds_lock_) [[unlikely]]
            Lock::release();
    }

    const char* name() const { return name_; }
    /// The address in the program to which the call returns.
    const void* site() const { return site_; }

    /// Null outside the library.
    static const Call* current() { return innermost(); }
    /// Whether several threads may be in the midst of calls at once.
    static bool is_threaded() { return threaded.load(std::memory_order_relaxed); }
    /// Whether they may be threads of the program's.
    static bool has_concurrent_callers() { return concurrent_callers.load(std::memory_order_relaxed); }
    static bool is_lock_wanted() { return Lock::is_wanted(); }

    /// No other thread may be inside the library.
    static void allow_threads();
    /// The same, for threads of the program's.
    static void allow_concurrent_callers();

private:
    friend class Unlocked;

    static Call* innermost() { return Lock::own().call.load(std::memory_order_relaxed); }
    static Call* outermost();

    const char* name_;
    const void* site_;
    Call* outer_;
    bool holds_lock_ = false;

    static inline constinit std::atomic<bool> threaded = false;
    static inline constinit std::atomic<bool> concurrent_callers = false;
};

/// Leaves the library for a while: to sleep, for a slow system call, or to run a callback of the program's, which
/// may wait for a thread that is itself waiting to get in (Python's do).
class Unlocked {
public:
    Unlocked();
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked();

    /// Whether any call has left in this way and is yet to come back.
    static bool is_any_call_away() { return calls_away.load(std::memory_order_relaxed) > 0; }

private:
    /// Only a thread that is inside changes the count.
    static void count_away(int calls) {
        calls_away.store(calls_away.load(std::memory_order_relaxed) + calls, std::memory_order_relaxed);
    }

    Call* outermost_;
    Call* innermost_;

    static inline constinit std::atomic<int> calls_away = 0;
};

} // namespace tutti::engine
