#include "engine/progress/task.hpp"

#include "engine/progress/wait.hpp"

namespace tutti::engine {

void run(Task task) {
    Routine routine;
    routine.start(std::move(task));
    wait(routine);
    routine.rethrow_failure();
}

Runner Suspension::runner() const {
    Task::Handle outermost = suspended;
    while (outermost.promise().caller)
        outermost = outermost.promise().caller;
    return outermost.promise().routine->runner();
}

} // namespace tutti::engine
