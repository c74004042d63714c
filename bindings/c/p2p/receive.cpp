#include "c/p2p/point_to_point.hpp"
#include "mpi/p2p/receive_request.hpp"

namespace tutti::c {
namespace {

[[gnu::always_inline]] inline int receive_request(mpi::Persistence persistence, void* data, Count count,
                                                  MPI_Datatype type, int source, int tag, MPI_Comm comm,
                                                  MPI_Request* request) {
    return guarded(
        comm, [&](Communicator & on) __attribute__((always_inline)) {
            MPI_Request& handle = required(request, "request");
            handle =
                transfer_handle(mpi::request_receive(on, inbound(on, data, count, type, source, tag), persistence));
        });
}

} // namespace

[[gnu::always_inline]] inline int Recv(void* data, Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                                       MPI_Status* status) {
    return guarded(
        comm, [&](Communicator & on) __attribute__((always_inline)) {
            const mpi::Inbound wanted = inbound(on, data, count, type, source, tag);
            with_status(
                status, [&](mpi::Status & outcome)
                            __attribute__((always_inline)) { mpi::receive(on, wanted, outcome); });
        });
}

[[gnu::always_inline]] inline int Irecv(void* data, Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                                        MPI_Request* request) {
    return receive_request(mpi::Persistence::once, data, count, type, source, tag, comm, request);
}

int Recv_init(void* data, Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Request* request) {
    return receive_request(mpi::Persistence::persistent, data, count, type, source, tag, comm, request);
}

} // namespace tutti::c
