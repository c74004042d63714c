#include "mpi/instance.hpp"

#include "library/library.hpp"
#include "mpi/races/steering.hpp"
#include "mpi/wait_detail.hpp"
#include "runtime/job.hpp"
#include "runtime/world.hpp"

namespace tutti::mpi::instance {
namespace {

int users = 0;
bool has_run = false;

} // namespace

void acquire() {
    if (users == 0) {
        library::start();
        inform_engine();
        races::start();
    }
    ++users;
    has_run = true;
}

void release() {
    if (users == 1 && races::is_on)
        races::finish();
    if (--users == 0)
        library::finish();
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
    const runtime::Job& job = runtime::Job::current();
    return make_ref<engine::ProcessSet>(ProcessName{job.self().job, 0}, 1, job.size());
}

Ref<const engine::ProcessSet> world_members() {
    const auto [first, size] = runtime::world_ranks(runtime::Job::current());
    return make_ref<engine::ProcessSet>(ProcessName{runtime::Job::current().self().job, first}, 1, size);
}

Ref<const engine::ProcessSet> self_alone() {
    return make_ref<engine::ProcessSet>(runtime::Job::current().self(), 1, 1);
}

} // namespace tutti::mpi::instance
