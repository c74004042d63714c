#include "engine/lifetime.hpp"

#include "bootstrap/job.hpp"
#include "engine/endpoint.hpp"
#include "engine/errand.hpp"
#include "engine/progress_thread.hpp"

#include <thread>

namespace tutti::engine {
namespace {

constinit int models = 0;
std::atomic<std::thread::id> starter;

} // namespace

void start() {
    Endpoint::get();
    bootstrap::Job::current().announce_started();
    if (models++ == 0)
        starter = std::this_thread::get_id();
}

void finish() {
    if (models == 1) {
        starter = std::thread::id();
        stop_errand_thread();
        ProgressThread::stop();
        Endpoint::get().stop_sentry();
    }
    --models;
    bootstrap::Job::current().announce_finished();
}

int model_count() {
    return models;
}

bool is_running_from_this_thread() {
    return starter == std::this_thread::get_id();
}

} // namespace tutti::engine
