#include "engine/progress/task.hpp"

#include "engine/progress/wait.hpp"

namespace tutti::engine {

[[gnu::noinline]] void detail::run_to_end(Task task) {
    Routine routine;
    routine.start(std::move(task));
    wait(routine);
    routine.rethrow_failure();
}

const Routine* Suspension::routine() const {
    Task::Handle outermost = suspended;
    while (outermost.promise().caller)
        outermost = outermost.promise().caller;
    return outermost.promise().routine;
}

Runner Suspension::runner() const {
    return routine()->runner();
}

ChannelSet Suspension::channels() const {
    const Routine* running = routine();
    return running ? running->channels() : this_thread.wanted;
}

} // namespace tutti::engine
