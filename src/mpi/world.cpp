#include "mpi/world.hpp"

#include "engine/call.hpp"
#include "mpi/communicator.hpp"
#include "mpi/runtime.hpp"

#include <pthread.h>

namespace tutti::mpi::world {
namespace {

enum class Stage : std::uint8_t { before, running, after };

std::atomic<Stage> stage = Stage::before;
ThreadLevel granted_level = ThreadLevel::single;
pthread_t main_thread;

Communicator* predefined(PredefinedComm which) {
    return Communicator::find(static_cast<Index>(which));
}

void predefine(PredefinedComm which, const Members& members) {
    const auto index = static_cast<Index>(which);
    make_ref<Communicator>(members, nullptr, mix(members->hash(), index), nullptr)->predefine(index);
}

} // namespace

void initialize(ThreadLevel level) {
    if (stage != Stage::before)
        fail(ErrorClass::other,
             "MPI has already been initialised, which a process can do once; use sessions to start again");
    runtime::acquire();
    if (level == ThreadLevel::multiple)
        engine::Call::allow_threads();
    granted_level = level;
    main_thread = pthread_self();
    predefine(PredefinedComm::mpi_comm_world, runtime::job_members());
    predefine(PredefinedComm::mpi_comm_self, runtime::self_alone());
    stage = Stage::running;
}

void finalize() {
    require_running();
    Communicator& self = *predefined(PredefinedComm::mpi_comm_self);
    Communicator& world = *predefined(PredefinedComm::mpi_comm_world);
    SendBuffer::of_process().detach();
    world.settle();
    self.retire();
    world.retire();
    stage = Stage::after;
    runtime::release();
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
    return Errhandler::predefined(PredefinedErrhandler::mpi_errors_are_fatal);
}

} // namespace tutti::mpi::world
