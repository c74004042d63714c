#include "shmem/runtime.hpp"

#include "coll/blocking.hpp"
#include "engine/progress/wait.hpp"
#include "library/library.hpp"
#include "runtime/job.hpp"
#include "runtime/world.hpp"
#include "shmem/environment.hpp"
#include "shmem/statics.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace tutti::shmem {
namespace {

using runtime::Job;

/// Keeps the ids of OpenSHMEM's contexts apart from MPI's.
constexpr std::uint64_t salt = 0x73686d656d;

constinit std::uint64_t starts = 0;
constinit pid_t starter = 0;

/// Programs that begin with start_pes never finalise, and other libraries let the rest forget to.
void finalize_at_exit(int status, void* /*unused*/) {
    if (status != 0 || !Runtime::instance || ::getpid() != starter)
        return;
    Runtime::instance->initialisations = 1;
    finalize({"exit without shmem_finalize", nullptr});
}

void start() {
    library::start();
    if (starts++ == 0) {
        starter = ::getpid();
        ::on_exit(finalize_at_exit, nullptr);
        ::pthread_atfork([] { Job::current().own_share().control_block()->has_forked = true; }, nullptr, nullptr);
    }
    const ProcessName first{Job::current().self().job, runtime::world_ranks(runtime::Job::current()).first};
    Runtime::instance = new Runtime(mix(mix(salt, first.bits()), starts));
    print_greeting();
}

void stop(Runtime& runtime) {
    runtime.space.flush();
    // Not a barrier, so that a PE that is in one is reported, and not let through to wait for ever in the next.
    coll::allgather_value(runtime.world(), 0);
    runtime.space.close();
    for (int round = 0; round < 2; ++round) {
        coll::barrier(runtime.world());
        engine::finish_transfers();
    }
    delete std::exchange(Runtime::instance, nullptr);
    if (companion.finish)
        companion.finish();
    library::finish();
}

} // namespace

constinit Companion companion;

Runtime::Runtime(engine::ContextId id)
    : teams(mix(id, 0)), space(world(), mix(id, 1), can_share_statics(world())),
      heap(space, coll::broadcast_value(world(), symmetric_size(), 0)) {
    std::vector<ProcessName> near;
    for (int pe = 0; pe < world().size(); ++pe)
        if (space.is_near(pe))
            near.push_back(world().members()[pe]);
    teams.add(std::move(near), mix(id, 2), 0);
    add_statics(space);
}

void Runtime::barrier() {
    space.flush();
    coll::barrier(world());
}

void end_job(Caller caller, const std::exception& error) {
    Job::current().abort(1, fmt::format("{}: {}", caller.name, error.what()));
}

ThreadLevel initialize(Caller caller, ThreadLevel requested) {
    const engine::Call call(library::lock, caller.name, site_of(caller));
    try {
        if (requested < ThreadLevel::single || requested > ThreadLevel::multiple)
            fail(ErrorClass::arg, "{} is not one of the SHMEM_THREAD_ levels", static_cast<int>(requested));
        if (requested == ThreadLevel::multiple)
            engine::Call::allow_concurrent_callers();
        if (!Runtime::instance) {
            if (companion.start)
                companion.start(requested);
            start();
        }
        Runtime& runtime = Runtime::get();
        ++runtime.initialisations;
        runtime.barrier();
        return runtime.thread_level = std::max(runtime.thread_level, requested);
    } catch (const std::exception& error) {
        end_job(caller, error);
    }
}

void finalize(Caller caller) {
    if (!is_initialized() && starts > 0)
        return;
    guarded(caller, [](Runtime& runtime) {
        std::fflush(stdout);
        if (--runtime.initialisations > 0)
            runtime.barrier();
        else
            stop(runtime);
    });
}

bool is_initialized() {
    return Runtime::instance != nullptr;
}

ThreadLevel thread_level(Caller caller) {
    return guarded(caller, [](const Runtime& runtime) { return runtime.thread_level; });
}

void exit_job(Caller caller, int status) {
    std::fflush(nullptr);
    Job::current().abort(status, status == 0 ? "" : fmt::format("{} was called with status {}", caller.name, status));
}

} // namespace tutti::shmem
