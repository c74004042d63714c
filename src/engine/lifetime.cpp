#include "engine/lifetime.hpp"

#include "engine/channel.hpp"
#include "engine/progress/errand.hpp"
#include "engine/progress/progress_thread.hpp"
#include "runtime/job.hpp"

#include <thread>

namespace tutti::engine {
namespace {

constinit int models = 0;
std::atomic<std::thread::id> starter;

} // namespace

void start() {
    Channel::get();
    runtime::Job::current().announce_started();
    if (models++ == 0)
        starter = std::this_thread::get_id();
}

void finish() {
    if (models == 1) {
        starter = std::thread::id();
        stop_errand_thread();
        ProgressThread::stop();
        Channel::get().stop_sentry();
    }
    --models;
    runtime::Job::current().announce_finished();
}

int model_count() {
    return models;
}

bool is_running_from_this_thread() {
    return starter == std::this_thread::get_id();
}

} // namespace tutti::engine
