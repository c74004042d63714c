#include "mpi/runtime.hpp"

#include "bootstrap/job.hpp"
#include "bootstrap/world.hpp"
#include "engine/lifetime.hpp"
#include "mpi/account.hpp"

namespace tutti::mpi::runtime {
namespace {

int users = 0;
bool has_run = false;

} // namespace

void acquire() {
    if (users == 0) {
        inform_engine();
        engine::start();
    }
    ++users;
    has_run = true;
}

void release() {
    if (--users == 0)
        engine::finish();
}

bool is_running() {
    return users > 0;
}

bool has_ever_run() {
    return has_run;
}

bool has_one_user() {
    return users == 1;
}

Ref<const engine::ProcessSet> job_members() {
    const bootstrap::Job& job = bootstrap::Job::current();
    return make_ref<engine::ProcessSet>(ProcessName{job.self().job, 0}, 1, job.size());
}

Ref<const engine::ProcessSet> world_members() {
    const auto [first, size] = bootstrap::world_ranks();
    return make_ref<engine::ProcessSet>(ProcessName{bootstrap::Job::current().self().job, first}, 1, size);
}

Ref<const engine::ProcessSet> self_alone() {
    return make_ref<engine::ProcessSet>(bootstrap::Job::current().self(), 1, 1);
}

} // namespace tutti::mpi::runtime
