#include "mpi/p2p/exchange.hpp"
#include "c/p2p/point_to_point.hpp"

namespace tutti::c {
namespace {

using mpi::Buffers;

/// The arguments of one direction.
struct Half {
    const void* data;
    Count count;
    MPI_Datatype type;
    int rank;
    int tag;

    mpi::Outbound outbound(const Communicator& on) const {
        return c::outbound(on, data, count, type, rank, tag, "sendbuf");
    }
    mpi::Inbound inbound(const Communicator& on) const {
        return c::inbound(on, data, count, type, rank, tag, "recvbuf");
    }
};

int exchange(const Half& out, const Half& in, Buffers buffers, MPI_Comm comm, MPI_Status* status) {
    return guarded(comm, [&](Communicator& on) {
        with_status(status, [&](mpi::Status& outcome) {
            mpi::exchange(on, out.outbound(on), in.inbound(on), buffers, outcome);
        });
    });
}

int start_exchange(const Half& out, const Half& in, Buffers buffers, MPI_Comm comm, MPI_Request* request) {
    return guarded(comm, [&](Communicator& on) {
        MPI_Request& handle = required(request, "request");
        handle = new_handle(mpi::start_exchange(on, out.outbound(on), in.inbound(on), buffers));
    });
}

} // namespace

int Sendrecv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, int dest, int sendtag, void* recvbuf,
             Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status* status) {
    return exchange({sendbuf, sendcount, sendtype, dest, sendtag}, {recvbuf, recvcount, recvtype, source, recvtag},
                    Buffers::separate, comm, status);
}

int Sendrecv_replace(void* data, Count count, MPI_Datatype type, int dest, int sendtag, int source, int recvtag,
                     MPI_Comm comm, MPI_Status* status) {
    return exchange({data, count, type, dest, sendtag}, {data, count, type, source, recvtag}, Buffers::shared, comm,
                    status);
}

int Isendrecv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, int dest, int sendtag, void* recvbuf,
              Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Request* request) {
    return start_exchange({sendbuf, sendcount, sendtype, dest, sendtag},
                          {recvbuf, recvcount, recvtype, source, recvtag}, Buffers::separate, comm, request);
}

int Isendrecv_replace(void* data, Count count, MPI_Datatype type, int dest, int sendtag, int source, int recvtag,
                      MPI_Comm comm, MPI_Request* request) {
    return start_exchange({data, count, type, dest, sendtag}, {data, count, type, source, recvtag}, Buffers::shared,
                          comm, request);
}

} // namespace tutti::c
