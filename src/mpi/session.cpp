#include "mpi/session.hpp"

#include "base/text.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "engine/runtime.hpp"
#include "mpi/check/leftovers.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/info/memory_kinds.hpp"
#include "mpi/instance.hpp"
#include "mpi/thread_level.hpp"

#include <algorithm>
#include <list>

namespace tutti::mpi {
namespace {

constexpr std::string_view thread_level_key = "thread_level";

/// Communicator::settle, a barrier at a time.
struct Settlement {
    Ref<Communicator> communicator;
    int barriers_left = 2;
    engine::Routine barrier;
};

} // namespace

Members Session::find_process_set(std::string_view name) {
    if (equal_ignoring_case(name, process_set_names[0]))
        return instance::world_members();
    if (equal_ignoring_case(name, "tutti://JOB"))
        return instance::job_members();
    return equal_ignoring_case(name, process_set_names[1]) ? instance::self_alone() : nullptr;
}

void Session::start(const Hints& hints) {
    const std::string_view level = hints.get(thread_level_key).value_or(thread_level_names.back());
    if (std::find(thread_level_names.begin(), thread_level_names.end(), level) == thread_level_names.end())
        fail(ErrorClass::info_value, "{} is '{}', which is no level of thread support", thread_level_key, level);
    hints_.set(thread_level_key, level);
    hints_.set(memory_kinds_key, granted_memory_kinds(hints.get(memory_kinds_key).value_or("")));
    // A session's level says nothing of what other threads do in other sessions, unless there are no other threads.
    if (level != thread_level_names.front())
        engine::Call::allow_concurrent_callers();
    instance::acquire();
    is_running_ = true;
}

void Session::finalize() {
    if (!is_running_)
        fail(invalid, "the session has already been finalised");
    if (check::is_on() && instance::has_one_user())
        check::refuse_pending_requests();
    send_buffer_.detach();
    settle_communicators();
    // No barrier covers a communicator that has been freed, and the process may be about to exit.
    if (instance::has_one_user())
        engine::wait_until([] { return !engine::current_runtime().has_announced_sends(); });
    engine::finish_transfers();
    is_running_ = false;
    instance::release();
}

// Each communicator goes at its own pace: another process may hold them in several sessions, and finalise those in
// any order (MPI 5.0, section 11.3.1).
void Session::settle_communicators() {
    std::list<Settlement> unsettled;
    Communicator::for_each([&](Communicator& each) {
        if (each.session() == this && each.handles() > 0)
            unsettled.emplace_back().communicator = &each;
    });
    std::exception_ptr failure;
    while (!unsettled.empty()) {
        auto ready = unsettled.end();
        engine::wait_until([&] {
            ready = std::find_if(unsettled.begin(), unsettled.end(),
                                 [](Settlement& each) { return each.barrier.is_done(); });
            return ready != unsettled.end();
        });
        try {
            ready->barrier.rethrow_failure();
        } catch (const Error&) {
            // The other barriers are still under way, so they must live on.
            failure = std::current_exception();
        }
        if (ready->barriers_left-- == 0) {
            unsettled.erase(ready);
        } else {
            engine::finish_transfers();
            ready->barrier.start(ready->communicator->meet());
        }
    }
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace tutti::mpi
