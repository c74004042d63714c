#include "mpi/world.hpp"

#include "base/settings.hpp"
#include "engine/progress/call.hpp"
#include "mpi/check/leftovers.hpp"
#include "mpi/check/threads.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/dynamic/ports.hpp"
#include "mpi/dynamic/spawn.hpp"
#include "mpi/instance.hpp"

#include <pthread.h>

namespace tutti::mpi::world {
namespace {

enum class Stage : std::uint8_t { before, running, after };

std::atomic<Stage> stage = Stage::before;
ThreadLevel granted_level = ThreadLevel::single;
pthread_t main_thread;
bool is_implicit = false;

/// It must not throw, since it is asked while an error is being raised.
PredefinedErrhandler initial_errhandler() {
    try {
        const std::string& name = settings().initial_errhandler;
        if (name == "mpi_errors_return")
            return PredefinedErrhandler::mpi_errors_return;
        if (name == "mpi_errors_abort")
            return PredefinedErrhandler::mpi_errors_abort;
    } catch (const Error&) {
        // A setting is bad, and whoever reads that one says so.
    }
    return PredefinedErrhandler::mpi_errors_are_fatal;
}

Communicator* predefined(PredefinedComm which) {
    return Communicator::find(static_cast<Index>(which));
}

void predefine(PredefinedComm which, const char* name, const Members& members) {
    const auto index = static_cast<Index>(which);
    const auto made = make_ref<Communicator>(members, nullptr, mix(members->hash(), index), nullptr);
    made->predefine(index);
    made->set_name(name);
    if (&errhandler_outside() != &made->errhandler())
        made->set_errhandler(&errhandler_outside());
}

void start() {
    instance::acquire();
    predefine(PredefinedComm::mpi_comm_world, "MPI_COMM_WORLD", instance::world_members());
    predefine(PredefinedComm::mpi_comm_self, "MPI_COMM_SELF", instance::self_alone());
    predefined(PredefinedComm::mpi_comm_world)->collective_group().expect_long_life();
    meet_parent(*predefined(PredefinedComm::mpi_comm_world));
    stage = Stage::running;
}

} // namespace

void initialize(ThreadLevel level) {
    if (stage != Stage::before && !std::exchange(is_implicit, false))
        fail(ErrorClass::other,
             "MPI has already been initialised, which a process can do once; use sessions to start again");
    if (level == ThreadLevel::multiple)
        engine::Call::allow_concurrent_callers();
    granted_level = level;
    main_thread = pthread_self();
    if (stage != Stage::running)
        start();
    if (check::is_on())
        check::watch_thread_level(level);
}

void initialize_implicitly(ThreadLevel level) {
    if (stage != Stage::before && !is_implicit)
        return;
    initialize(level);
    is_implicit = true;
}

void finalize_if_implicit() {
    if (is_implicit && stage == Stage::running)
        finalize();
}

void finalize() {
    require_running();
    Communicator& self = *predefined(PredefinedComm::mpi_comm_self);
    Communicator& world = *predefined(PredefinedComm::mpi_comm_world);
    // The callbacks may still use all of MPI (MPI 5.0, section 11.2.4).
    self.attributes().clear(self.index());
    world.attributes().clear(world.index());
    if (world.is_checked())
        check::report_leftovers(world);
    SendBuffer::of_process().detach();
    world.settle();
    self.retire();
    world.retire();
    stage = Stage::after;
    instance::release();
    if (!instance::is_running()) {
        close_all_ports();
        fault::connected_jobs().wait_until_finished();
    }
}

bool is_initialized() {
    return stage != Stage::before;
}

bool is_finalized() {
    return stage == Stage::after;
}

void require_running() {
    if (stage != Stage::running)
        fail(ErrorClass::other, "called {}", stage == Stage::before ? "before MPI_Init" : "after MPI_Finalize");
}

ThreadLevel thread_level() {
    return granted_level;
}

bool is_main_thread() {
    return pthread_equal(main_thread, pthread_self()) != 0;
}

ErrorSink* default_error_sink() {
    Communicator* self = predefined(PredefinedComm::mpi_comm_self);
    return !self || self->has_own_errhandler() ? self : predefined(PredefinedComm::mpi_comm_world);
}

Errhandler& errhandler_outside() {
    return Errhandler::predefined(initial_errhandler());
}

} // namespace tutti::mpi::world
