#pragma once

#include "engine/progress/progress.hpp"

namespace tutti::engine {

/// A channel's deferred tasks.
class DeferredTasks {
public:
    void add(DeferredTask& task) {
        ready_.push_back(task);
        ++size_;
    }
    void add_polled(DeferredTask& task) {
        polled_.push_back(task);
        ++size_;
    }

    bool empty() const { return size_ == 0; }
    /// Whether none can run until the doorbell rings.
    bool is_at_rest() const;
    /// Runs some of those that are ready. True if there were any.
    bool run();

private:
    using List = IntrusiveList<DeferredTask, &DeferredTask::link>;

    DeferredTask* take_next();

    List ready_;
    /// Those that a thread of the library's own has passed over.
    List left_to_program_;
    List polled_;
    std::size_t size_ = 0;
};

} // namespace tutti::engine
