#include "c/coll/collective.hpp"

namespace tutti::c {
namespace {

/// The sending side of an allgather: one block for all the neighbours.
struct SharedSide : Side {
    HeldBlocks blocks(int /*number*/, const char* name) const { return HeldBlocks::repeating(checked(name)); }
};

/// A process with no neighbours on a side needs no buffer there.
template <typename AnySide>
HeldBlocks edge_blocks(const AnySide& side, std::span<const int> neighbors, const char* name) {
    return neighbors.empty() ? HeldBlocks() : side.blocks(static_cast<int>(neighbors.size()), name);
}

template <typename Sent, typename Received>
int with_neighbors(Collective collective, Sent send, Received receive, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        const mpi::Topology* topology = on.topology();
        if (!topology)
            fail(ErrorClass::topology, "the communicator has no topology, so its processes have no neighbours");
        return mpi::NeighborExchange{collective, *topology, edge_blocks(send, topology->destinations(), "sendbuf"),
                                     edge_blocks(receive, topology->sources(), "recvbuf")};
    });
}

} // namespace

int Neighbor_allgather(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                       MPI_Datatype receive_type, MPI_Comm comm) {
    return with_neighbors(Collective::neighbor_allgather, SharedSide{{send, send_count, send_type}},
                          Side{receive, receive_count, receive_type}, comm, Form::blocking());
}

int Ineighbor_allgather(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                        MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request) {
    return with_neighbors(Collective::neighbor_allgather, SharedSide{{send, send_count, send_type}},
                          Side{receive, receive_count, receive_type}, comm, Form::nonblocking(request));
}

int Neighbor_allgather_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive,
                            Count receive_count, MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info,
                            MPI_Request* request) {
    return with_neighbors(Collective::neighbor_allgather, SharedSide{{send, send_count, send_type}},
                          Side{receive, receive_count, receive_type}, comm, Form::persistent(info, request));
}

int Neighbor_allgatherv(const void* send, Count send_count, MPI_Datatype send_type, void* receive,
                        CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type,
                        MPI_Comm comm) {
    return with_neighbors(Collective::neighbor_allgatherv, SharedSide{{send, send_count, send_type}},
                          VariedSide{receive, receive_counts, receive_places, receive_type}, comm, Form::blocking());
}

int Ineighbor_allgatherv(const void* send, Count send_count, MPI_Datatype send_type, void* receive,
                         CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type, MPI_Comm comm,
                         MPI_Request* request) {
    return with_neighbors(Collective::neighbor_allgatherv, SharedSide{{send, send_count, send_type}},
                          VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                          Form::nonblocking(request));
}

int Neighbor_allgatherv_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive,
                             CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type,
                             MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return with_neighbors(Collective::neighbor_allgatherv, SharedSide{{send, send_count, send_type}},
                          VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                          Form::persistent(info, request));
}

int Neighbor_alltoall(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                      MPI_Datatype receive_type, MPI_Comm comm) {
    return with_neighbors(Collective::neighbor_alltoall, Side{send, send_count, send_type},
                          Side{receive, receive_count, receive_type}, comm, Form::blocking());
}

int Ineighbor_alltoall(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                       MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request) {
    return with_neighbors(Collective::neighbor_alltoall, Side{send, send_count, send_type},
                          Side{receive, receive_count, receive_type}, comm, Form::nonblocking(request));
}

int Neighbor_alltoall_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive,
                           Count receive_count, MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info,
                           MPI_Request* request) {
    return with_neighbors(Collective::neighbor_alltoall, Side{send, send_count, send_type},
                          Side{receive, receive_count, receive_type}, comm, Form::persistent(info, request));
}

int Neighbor_alltoallv(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type,
                       void* receive, CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type,
                       MPI_Comm comm) {
    return with_neighbors(Collective::neighbor_alltoallv, VariedSide{send, send_counts, send_places, send_type},
                          VariedSide{receive, receive_counts, receive_places, receive_type}, comm, Form::blocking());
}

int Ineighbor_alltoallv(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type,
                        void* receive, CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type,
                        MPI_Comm comm, MPI_Request* request) {
    return with_neighbors(Collective::neighbor_alltoallv, VariedSide{send, send_counts, send_places, send_type},
                          VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                          Form::nonblocking(request));
}

int Neighbor_alltoallv_init(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type,
                            void* receive, CountArray receive_counts, CountArray receive_places,
                            MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return with_neighbors(Collective::neighbor_alltoallv, VariedSide{send, send_counts, send_places, send_type},
                          VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                          Form::persistent(info, request));
}

int Neighbor_alltoallw(const void* send, CountArray send_counts, CountArray send_places, const MPI_Datatype* send_types,
                       void* receive, CountArray receive_counts, CountArray receive_places,
                       const MPI_Datatype* receive_types, MPI_Comm comm) {
    return with_neighbors(Collective::neighbor_alltoallw, TypedSide{send, send_counts, send_places, send_types},
                          TypedSide{receive, receive_counts, receive_places, receive_types}, comm, Form::blocking());
}

int Ineighbor_alltoallw(const void* send, CountArray send_counts, CountArray send_places,
                        const MPI_Datatype* send_types, void* receive, CountArray receive_counts,
                        CountArray receive_places, const MPI_Datatype* receive_types, MPI_Comm comm,
                        MPI_Request* request) {
    return with_neighbors(Collective::neighbor_alltoallw, TypedSide{send, send_counts, send_places, send_types},
                          TypedSide{receive, receive_counts, receive_places, receive_types}, comm,
                          Form::nonblocking(request));
}

int Neighbor_alltoallw_init(const void* send, CountArray send_counts, CountArray send_places,
                            const MPI_Datatype* send_types, void* receive, CountArray receive_counts,
                            CountArray receive_places, const MPI_Datatype* receive_types, MPI_Comm comm, MPI_Info info,
                            MPI_Request* request) {
    return with_neighbors(Collective::neighbor_alltoallw, TypedSide{send, send_counts, send_places, send_types},
                          TypedSide{receive, receive_counts, receive_places, receive_types}, comm,
                          Form::persistent(info, request));
}

} // namespace tutti::c
