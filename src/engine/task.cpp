#include "engine/task.hpp"

#include "engine/wait.hpp"

namespace tutti::engine {

void run(Task task) {
    Routine routine;
    routine.start(std::move(task));
    wait(routine);
    routine.rethrow_failure();
}

} // namespace tutti::engine
