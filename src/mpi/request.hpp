#pragma once

#include "base/recycled.hpp"
#include "engine/liveness.hpp"
#include "engine/progress/progress_thread.hpp"
#include "engine/progress/task.hpp"
#include "mpi/errors/errhandler.hpp"
#include "mpi/status.hpp"

#include <optional>

namespace tutti::mpi {

enum class Persistence : std::uint8_t { once, persistent };

/// An operation that the program completes by a wait or a test.
class Request : public Object<Request, Kind::request, Handled, ChannelPools<Request>>, public Recycled {
public:
    static constexpr const char* noun = "request";
    static constexpr ErrorClass invalid = ErrorClass::request;

    /// The one request that stands for every send on a channel that was over before its call returned.
    static Request& already_done(int channel) {
        return shared_done[channel] ? *shared_done[channel] : make_shared_done(channel);
    }

    // Its channel's lock guards it.
    void retain() const noexcept { retain_unshared(); }
    void release() const noexcept { release_unshared(); }
    int channel() const { return channel_; }
    /// Whether a call on it needs no other channel.
    bool keeps_to_channel() const { return keeps_to_channel_; }

    bool is_persistent() const { return persistence_ == Persistence::persistent; }
    /// False only for a persistent request that is not started.
    bool is_active() const { return active_; }
    bool is_done() const { return activity_.is_done(); }
    engine::Activity& activity() const { return activity_; }
    /// Whether a wait for it ends though it is not done, and may still be matched.
    bool is_stalled() const { return engine::has_failures() && stalled_by(); }
    /// The lost process that could have matched it, until the program acknowledges that.
    virtual std::optional<ProcessName> stalled_by() const { return {}; }
    /// Where its errors are raised. Null if it belongs to no object.
    ErrorSink* error_sink() const { return sink_.get(); }

    void start() {
        launch();
        activate();
    }
    virtual void cancel();
    /// Fills in the status of a request that is done, and then throws if the operation failed.
    virtual void report(Status& status) = 0;

    /// Ends a request that is done: a persistent one can start again, and any other loses its handle.
    void complete() {
        overlap_.end();
        if (is_persistent())
            active_ = false;
        else
            free_handle();
    }

    /// Takes the handle back. An operation that is under way goes on.
    virtual void abandon();

    /// The last call into the program for a request that it will not see again. Throws what that returns.
    virtual void release_program_state() {}

protected:
    Request(engine::Activity& activity, ErrorSink* sink, Persistence persistence)
        : activity_(activity), sink_(sink), persistence_(persistence) {}
    /// For one that keeps to a channel.
    Request(engine::Activity& activity, ErrorSink* sink, Persistence persistence, int channel)
        : activity_(activity), sink_(sink), persistence_(persistence), keeps_to_channel_(true),
          channel_(static_cast<std::uint8_t>(channel)) {}

    virtual void launch() = 0;
    void activate() { active_ = true; }
    /// Has the operation that was just launched go on while the program computes.
    void overlap() {
        if (!is_done())
            overlap_.begin(channel_);
    }

private:
    static Request& make_shared_done(int channel);

    static inline constinit std::array<Request*, engine::most_channels> shared_done{};

    engine::Activity& activity_;
    Ref<ErrorSink> sink_;
    Persistence persistence_;
    bool active_ = false;
    bool keeps_to_channel_ = false;
    std::uint8_t channel_ = 0;
    engine::Overlap overlap_;
};

/// A request whose work is a task. Each start calls `make_task(status)`. The request keeps that callable, so a lambda's
/// captures outlive the task: they are the place for the Refs that the operation needs.
template <typename MakeTask>
class TaskRequest final : public Request {
public:
    TaskRequest(ErrorSink* sink, Persistence persistence, MakeTask make_task, engine::Runner runner)
        : Request(routine_, sink, persistence), make_task_(std::move(make_task)), runner_(runner) {}

    void report(Status& status) override {
        status = status_;
        routine_.rethrow_failure();
    }

private:
    void launch() override {
        routine_.start(make_task_(status_), runner_);
        if (runner_ == engine::Runner::any_thread)
            overlap();
    }

    MakeTask make_task_;
    engine::Runner runner_;
    Status status_;
    engine::Routine routine_;
};

/// Makes a request of type T, and starts it unless it is persistent.
template <typename T, typename... Args>
Ref<Request> make_request(Args&&... arguments) {
    Ref<Request> request(new T(std::forward<Args>(arguments)...));
    if (!request->is_persistent())
        request->start();
    return request;
}

template <typename MakeTask>
Ref<Request> make_task_request(ErrorSink* sink, Persistence persistence, MakeTask make_task,
                               engine::Runner runner = engine::Runner::program_thread) {
    return make_request<TaskRequest<MakeTask>>(sink, persistence, std::move(make_task), runner);
}

} // namespace tutti::mpi
