#pragma once

#include "engine/progress/lock.hpp"

#include <utility>

namespace tutti::engine {

/// The runtime whose lock this thread has entered. It must have started.
inline Runtime& current_runtime() {
    return *this_thread.lock->runtime;
}

/// Whether this thread has these channels to itself now.
inline bool holds(ChannelSet channels) {
    return covers(this_thread.inside.load(std::memory_order_relaxed), channels);
}

/// Is told, with the lock held, of each call that does not come from the library itself.
class CallObserver {
public:
    virtual void entered(const Call& call) = 0;
    /// Also for a call that began before there was an observer, or that is a background thread's.
    virtual void left() = 0;

protected:
    ~CallObserver() = default;
};

/// One call into the library, on the stack of the thread that makes it. It holds the locks of the channels that it
/// needs. Errors and reports take the call's name and site from it.
class Call {
public:
    /// For a call that may touch anything.
    [[gnu::always_inline]] Call(Lock& lock, const char* name, const void* site) : name_(name), site_(site) {
        if (this_thread.call || !Lock::try_enter_all()) [[unlikely]]
            enter_all(lock);
        this_thread.call = this;
    }
    /// For one that keeps to the channels that `choose()` gives. That runs inside some channel, and may give one that
    /// it needs in order to tell more.
    template <typename Choose>
    [[gnu::always_inline]] Call(Lock& lock, const char* name, const void* site, Choose choose)
        : name_(name), site_(site) {
        if (this_thread.call || !Lock::try_enter_all()) [[unlikely]]
            enter_some(lock, choose);
        this_thread.call = this;
    }
    /// For a thread that has entered the lock already. The call leaves it.
    explicit Call(const char* name) : name_(name), site_(nullptr) { this_thread.call = this; }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    [[gnu::always_inline]] ~Call() {
        if (this_thread.must_leave) [[unlikely]] {
            leave();
        } else {
            this_thread.call = nullptr;
            this_thread.inside.store(0, std::memory_order_release);
        }
    }

    const char* name() const { return name_; }
    /// The address in the program to which the call returns.
    const void* site() const { return site_; }

    /// Null outside the library.
    static const Call* current() { return this_thread.call; }

    /// Gives the call every channel from here on. Other threads may get in first.
    static void widen();

    /// Precedes the first use by several threads at once. No other thread may be inside the library.
    static void allow_threads();
    /// The same, for threads of the program's.
    static void allow_concurrent_callers();
    /// For good. No other thread may be inside the library.
    static void observe_all(CallObserver& observer);
    static bool has_concurrent_callers() {
        return this_thread.lock->has_concurrent_callers.load(std::memory_order_relaxed);
    }

private:
    void enter_all(Lock& lock);
    void enter_nested();
    void leave() const;

    template <typename Choose>
    [[gnu::noinline]] void enter_some(Lock& lock, Choose choose) {
        if (this_thread.call)
            return enter_nested();
        if (Lock::try_enter_biased()) [[likely]] {
            if (const ChannelSet wanted = choose(); holds(wanted)) [[likely]]
                return lock.begin(wanted, Entry::take);
        }
        for (ChannelSet wanted = this_thread.last_wanted;; Lock::leave()) {
            lock.enter(wanted);
            wanted = choose();
            if (!covers(lock.open_channels(), wanted))
                wanted = every_channel;
            if (holds(wanted)) {
                this_thread.wanted = wanted;
                if (wanted != every_channel)
                    this_thread.last_wanted = wanted;
                if (lock.observer)
                    lock.observer->entered(*this);
                return;
            }
        }
    }

    const char* name_;
    const void* site_;
    /// Set only in a nested call, which saves the others a store.
    Call* outer_;
};

/// Gives a call further channels for a while. Other threads may get in before and after.
class Widened {
public:
    explicit Widened(ChannelSet needed = every_channel);
    Widened(const Widened&) = delete;
    Widened& operator=(const Widened&) = delete;
    ~Widened();

private:
    ChannelSet wanted_;
    Entry entry_;
    bool has_moved_;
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
    Call* call_;
    std::uint8_t nested_calls_;
    ChannelSet wanted_;
    Entry entry_;
};

} // namespace tutti::engine
