#include "engine/progress/deferred_tasks.hpp"

namespace tutti::engine {

bool DeferredTasks::is_at_rest() const {
    for (const DeferredTask* task = polled_.front(); task; task = List::next(*task))
        if (!task->is_announced())
            return false;
    return ready_.empty() && (this_thread.is_background || left_to_program_.empty());
}

DeferredTask* DeferredTasks::take_next() {
    const auto take_front = [](List& list) {
        DeferredTask* task = list.front();
        if (task)
            list.erase(*task);
        return task;
    };
    if (!this_thread.is_background)
        return take_front(left_to_program_.empty() ? ready_ : left_to_program_);
    DeferredTask* task = take_front(ready_);
    for (; task && task->runner() == Runner::program_thread; task = take_front(ready_))
        left_to_program_.push_back(*task);
    return task;
}

bool DeferredTasks::run() {
    // Bounds a turn, so that tasks that schedule others starve neither the packets nor the caller.
    constexpr int tasks_per_turn = 64;

    for (DeferredTask* next = polled_.front(); next;) {
        DeferredTask& task = *std::exchange(next, List::next(*next));
        if ((holds(every_channel) || holds(task.channels())) && task.is_ready()) {
            polled_.erase(task);
            ready_.push_back(task);
        }
    }
    // A task may leave the lock, and the call may come back without a channel that it had only by chance.
    const ChannelSet inside = this_thread.inside.load(std::memory_order_relaxed);
    int ran = 0;
    for (DeferredTask* task = nullptr; ran < tasks_per_turn && holds(inside) && (task = take_next()); ++ran) {
        --size_;
        if (this_thread.wanted == every_channel) {
            task->run();
        } else {
            const Widened enough(task->channels());
            task->run();
        }
    }
    return ran > 0;
}

} // namespace tutti::engine
