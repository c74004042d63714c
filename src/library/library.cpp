#include "library/library.hpp"

#include "base/settings.hpp"
#include "fault/monitor.hpp"
#include "os/loaded_libraries.hpp"

#include <thread>

namespace tutti::library {
namespace {

std::atomic<std::thread::id> starter;

void make_runtime() {
    const os::LoadingOwnLibraries such_as_libfabric;
    // The checks keep their records for the whole process.
    const bool uses_channels = lock.has_concurrent_callers && !settings().check;
    auto* made =
        new engine::Runtime(runtime::Job::current(), lock, uses_channels ? static_cast<int>(settings().channels) : 1);
    fault::Monitor::install(*made);
    ::pthread_atfork(nullptr, nullptr, [] { lock.forget_other_threads(); });
}

} // namespace

void start() {
    if (!lock.runtime)
        make_runtime();
    if (!lock.runtime->is_running())
        starter = std::this_thread::get_id();
    lock.runtime->start();
}

void finish() {
    if (lock.runtime->model_count() == 1)
        starter = std::thread::id();
    lock.runtime->finish();
}

bool is_running_from_this_thread() {
    return starter == std::this_thread::get_id();
}

} // namespace tutti::library
