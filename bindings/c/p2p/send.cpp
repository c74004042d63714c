#include "c/p2p/point_to_point.hpp"

namespace tutti::c {
namespace {

using mpi::SendMode;

template <SendMode mode>
[[gnu::always_inline]] inline int send(const void* data, Count count, MPI_Datatype type, int dest, int tag,
                                       MPI_Comm comm) {
    return guarded(
        comm, [&](Communicator & on)
                  __attribute__((always_inline)) { mpi::send(on, outbound(on, data, count, type, dest, tag), mode); });
}

template <SendMode mode>
[[gnu::always_inline]] inline int start_send(const void* data, Count count, MPI_Datatype type, int dest, int tag,
                                             MPI_Comm comm, MPI_Request* request) {
    return guarded(
        comm, [&](Communicator & on) __attribute__((always_inline)) {
            MPI_Request& handle = required(request, "request");
            handle = transfer_handle(mpi::start_send(on, outbound(on, data, count, type, dest, tag), mode));
        });
}

int prepare_send(SendMode mode, const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                 MPI_Request* request) {
    return guarded(comm, [&](Communicator& on) {
        const mpi::Outbound message = outbound(on, data, count, type, dest, tag);
        MPI_Request& handle = required(request, "request");
        handle = transfer_handle(mpi::prepare_send(on, message, mode));
    });
}

} // namespace

[[gnu::always_inline]] inline int Send(const void* data, Count count, MPI_Datatype type, int dest, int tag,
                                       MPI_Comm comm) {
    return send<SendMode::standard>(data, count, type, dest, tag, comm);
}

int Ssend(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    return send<SendMode::synchronous>(data, count, type, dest, tag, comm);
}

int Bsend(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    return send<SendMode::buffered>(data, count, type, dest, tag, comm);
}

int Rsend(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    return send<SendMode::standard>(data, count, type, dest, tag, comm);
}

[[gnu::always_inline]] inline int Isend(const void* data, Count count, MPI_Datatype type, int dest, int tag,
                                        MPI_Comm comm, MPI_Request* request) {
    return start_send<SendMode::standard>(data, count, type, dest, tag, comm, request);
}

int Issend(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request* request) {
    return start_send<SendMode::synchronous>(data, count, type, dest, tag, comm, request);
}

int Ibsend(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request* request) {
    return start_send<SendMode::buffered>(data, count, type, dest, tag, comm, request);
}

int Irsend(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request* request) {
    return start_send<SendMode::standard>(data, count, type, dest, tag, comm, request);
}

int Send_init(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
    return prepare_send(SendMode::standard, data, count, type, dest, tag, comm, request);
}

int Ssend_init(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
    return prepare_send(SendMode::synchronous, data, count, type, dest, tag, comm, request);
}

int Bsend_init(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
    return prepare_send(SendMode::buffered, data, count, type, dest, tag, comm, request);
}

int Rsend_init(const void* data, Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
    return prepare_send(SendMode::standard, data, count, type, dest, tag, comm, request);
}

} // namespace tutti::c
