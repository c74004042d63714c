#pragma once

#include "base/recycled.hpp"
#include "engine/progress/activity.hpp"
#include "engine/progress/progress.hpp"

#include <coroutine>
#include <exception>

namespace tutti::engine {

class Routine;

/// A coroutine that progress drives. It runs when it is awaited or given to a Routine, and may await other tasks,
/// any Activity, and until(condition). What it throws reaches whoever awaits it. It must never call wait_until.
class [[nodiscard]] Task {
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct promise_type : Recycled {
        struct End : std::suspend_always {
            std::coroutine_handle<> await_suspend(Handle ended) const noexcept;
        };

        Task get_return_object() { return Task(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() const noexcept { return {}; }
        End final_suspend() const noexcept { return {}; }
        void return_void() const {}
        void unhandled_exception() { failure = std::current_exception(); }

        Handle caller;
        Routine* routine = nullptr;
        std::exception_ptr failure;
    };

    /// One that has nothing left to do.
    Task() = default;
    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Task& operator=(Task&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Task() {
        if (handle_)
            handle_.destroy();
    }

    /// The task runs here, as a plain call, so a loop over tasks that never suspend does not grow the stack.
    bool await_ready() const {
        if (!handle_)
            return true;
        handle_.resume();
        return handle_.done();
    }
    void await_suspend(Handle caller) const { handle_.promise().caller = caller; }
    void await_resume() const {
        if (handle_ && handle_.promise().failure) [[unlikely]]
            std::rethrow_exception(handle_.promise().failure);
    }

private:
    friend class Routine;
    friend void run(Task task);

    explicit Task(Handle handle) : handle_(handle) {}

    Handle handle_;
};

/// Runs a task as an activity.
class Routine final : public Activity {
public:
    /// Runs the task until it first has to wait. It must keep to `channels`.
    void start(Task task, Runner runner = Runner::program_thread, ChannelSet channels = this_thread.wanted) {
        runner_ = runner;
        channels_ = channels;
        task_ = std::move(task);
        if (!task_.handle_)
            return;
        task_.handle_.promise().routine = this;
        begin();
        task_.handle_.resume();
    }

    /// Throws what the finished task threw, if anything.
    void rethrow_failure() const { task_.await_resume(); }
    Runner runner() const { return runner_; }
    ChannelSet channels() const { return channels_; }

private:
    Task task_;
    Runner runner_ = Runner::program_thread;
    ChannelSet channels_ = every_channel;
};

inline std::coroutine_handle<> Task::promise_type::End::await_suspend(Handle ended) const noexcept {
    const std::coroutine_handle<> caller = ended.promise().caller;
    if (Routine* routine = ended.promise().routine)
        routine->finish();
    return caller ? caller : std::noop_coroutine();
}

namespace detail {
void run_to_end(Task task);
}

/// Runs a task to its end, and throws what it throws.
[[gnu::always_inline]] inline void run(Task task) {
    if (task.handle_)
        detail::run_to_end(std::move(task));
}

/// Suspends a task, to be resumed by progress.
class Suspension : protected DeferredTask {
public:
    void await_resume() const {}

protected:
    ~Suspension() = default;
    void run() override { suspended.resume(); }
    Runner runner() const override;
    ChannelSet channels() const override;

    Task::Handle suspended;

private:
    /// Null while the task that has just begun to wait is not yet linked to its caller.
    const Routine* routine() const;
};

class ActivityAwaiter final : public Suspension, private Observer {
public:
    explicit ActivityAwaiter(Activity& activity) : activity_(activity) {}

    bool await_ready() const { return activity_.is_done(); }
    void await_suspend(Task::Handle task) {
        suspended = task;
        activity_.observe(*this);
    }

private:
    void finished() override { schedule(*this); }

    Activity& activity_;
};

inline ActivityAwaiter operator co_await(Activity& activity) {
    return ActivityAwaiter(activity);
}

template <typename Condition>
class ConditionAwaiter final : public Suspension {
public:
    explicit ConditionAwaiter(Condition condition) : condition_(std::move(condition)) {}

    bool await_ready() { return condition_(); }
    void await_suspend(Task::Handle task) {
        suspended = task;
        schedule_when_ready(*this);
    }

private:
    bool is_ready() override { return condition_(); }

    Condition condition_;
};

/// `co_await until(condition)` suspends a task until the condition holds. Every round of progress tests it.
template <typename Condition>
ConditionAwaiter<Condition> until(Condition condition) {
    return ConditionAwaiter<Condition>(std::move(condition));
}

} // namespace tutti::engine
