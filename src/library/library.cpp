#include "library/library.hpp"

#include "base/settings.hpp"
#include "fault/monitor.hpp"
#include "os/loaded_libraries.hpp"
#include "runtime/stacks/failure.hpp"

#include <thread>

namespace tutti::library {
namespace {

std::atomic<std::thread::id> starter;

void make_runtime() {
    const os::LoadingOwnLibraries such_as_libfabric;
    runtime::Job& job = runtime::Job::current();
    // Checks, records and shuffles keep their state for the whole process.
    const bool uses_channels = lock.has_concurrent_callers && !settings().check && settings().shuffle < 0 &&
                               job.own_share().control_block()->recording == runtime::Recording::off;
    auto* made = new engine::Runtime(job, lock, uses_channels ? static_cast<int>(settings().channels) : 1);
    fault::Monitor::install(*made);
    runtime::catch_crashes(job);
    ::pthread_atfork(nullptr, nullptr, [] { lock.forget_other_threads(); });
}

} // namespace

void start() {
    if (!lock.runtime)
        make_runtime();
    if (!lock.runtime->is_running())
        starter = std::this_thread::get_id();
    lock.runtime->start();
    while (lock.runtime->job().own_share().control_block()->awaits_debugger)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void finish() {
    if (lock.runtime->model_count() == 1) {
        starter = std::thread::id();
        if (before_last_finish)
            std::exchange(before_last_finish, nullptr)();
    }
    lock.runtime->finish();
}

bool is_running_from_this_thread() {
    return starter == std::this_thread::get_id();
}

} // namespace tutti::library
