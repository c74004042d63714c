#include "c/errors/errhandler.hpp"

#include "c/errors/error_codes.hpp"
#include "engine/progress/call.hpp"
#include "mpi/comm/communicator.hpp"

namespace tutti::c {

int raise_through(mpi::Errhandler* handler, const std::exception& error) {
    mpi::ErrorSink stand_in;
    stand_in.set_errhandler(handler);
    return raise(error, handler ? &stand_in : nullptr);
}

void invoke_errhandler(mpi::ErrorSink& sink, int code) {
    sink.errhandler().invoke(sink.index(), code,
                             fmt::format("{} was called with code {} ({})", engine::Call::current()->name(), code,
                                         text_of_code(code).value_or("unknown")));
}

int Errhandler_free(MPI_Errhandler* errhandler) {
    return guarded([&] { free_handle(object<mpi::Errhandler>(required(errhandler, "errhandler")), *errhandler); });
}

int Comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler* errhandler) {
    return create_errhandler<mpi::Communicator>(function, errhandler);
}

int Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler) {
    return set_errhandler<mpi::Communicator>(comm, errhandler);
}

int Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* errhandler) {
    return get_errhandler<mpi::Communicator>(comm, errhandler);
}

int Comm_call_errhandler(MPI_Comm comm, int code) {
    return call_errhandler<mpi::Communicator>(comm, code);
}

int Session_create_errhandler(MPI_Session_errhandler_function* function, MPI_Errhandler* errhandler) {
    return create_errhandler<mpi::Session>(function, errhandler);
}

int Session_set_errhandler(MPI_Session session, MPI_Errhandler errhandler) {
    return set_errhandler<mpi::Session>(session, errhandler);
}

int Session_get_errhandler(MPI_Session session, MPI_Errhandler* errhandler) {
    return get_errhandler<mpi::Session>(session, errhandler);
}

int Session_call_errhandler(MPI_Session session, int code) {
    return call_errhandler<mpi::Session>(session, code);
}

} // namespace tutti::c
