#pragma once

#include <atomic>

namespace tutti::engine {

inline void relax_cpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

/// The engine's one lock. It is held briefly, since waits and callbacks let go of it, so contenders poll.
class Lock {
public:
    void acquire() {
        if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
            contend();
    }
    void release() { held_.store(false, std::memory_order_release); }
    bool is_wanted() const { return contenders_.load(std::memory_order_relaxed) > 0; }

private:
    void contend();

    std::atomic<bool> held_ = false;
    std::atomic<int> contenders_ = 0;
};

/// One call into the library, on the stack of the thread that makes it. It holds the lock, where threads need one,
/// and so guards every object of the core. Errors and reports take the call's name and site from it.
class Call {
public:
    Call(const char* name, const void* site) : Call(name, site, is_threaded()) {}
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
        innermost = outer_;
        if (holds_lock_) [[unlikely]]
            lock.release();
    }

    const char* name() const { return name_; }
    /// The address in the program to which the call returns.
    const void* site() const { return site_; }

    /// Null outside the library.
    static const Call* current() { return innermost; }
    static bool is_threaded() { return threaded.load(std::memory_order_relaxed); }
    static bool is_lock_wanted() { return lock.is_wanted(); }

    /// Makes every call take the lock from now on, this one too. No other thread may be inside the library.
    static void allow_threads();

protected:
    Call(const char* name, const void* site, bool needs_lock)
        : name_(name), site_(site), outer_(innermost), holds_lock_(needs_lock && !outer_) {
        if (holds_lock_) [[unlikely]]
            lock.acquire();
        innermost = this;
    }

private:
    friend class Unlocked;

    static Call* outermost();

    const char* name_;
    const void* site_;
    Call* outer_;
    bool holds_lock_;

    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Call* innermost = nullptr;
    static inline constinit std::atomic<bool> threaded = false;
    static inline constinit Lock lock;
};

/// A call that any thread may make at any time, whatever the thread level: it always takes the lock.
class AnyTimeCall : public Call {
public:
    AnyTimeCall(const char* name, const void* site) : Call(name, site, true) {}
};

/// Leaves the library for a while: to sleep, for a slow system call, or to run a callback of the program's, which
/// may wait for a thread that is itself waiting to get in (Python's do).
class Unlocked {
public:
    Unlocked();
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked();

private:
    Call* outermost_;
    Call* innermost_;
};

} // namespace tutti::engine
