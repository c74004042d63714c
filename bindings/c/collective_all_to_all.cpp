#include "c/collective.hpp"

namespace tutti::c {
namespace {

void require_outside(const Communicator& on, const Buffer& sent, const coll::Blocks& received) {
    require_distinct(sent, received[0]);
    if (!on.is_inter())
        require_distinct(sent, received[on.rank()]);
}

int allgather_or_alltoall(Collective collective, Side send, Side receive, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        mpi::AllgatherOrAlltoall operation{.collective = collective, .receive = receive.checked("recvbuf")};
        if (!is_in_place(on, send.data)) {
            operation.send = send.checked("sendbuf");
            require_outside(on, *operation.send, *operation.receive);
        }
        return operation;
    });
}

int allgatherv(Side send, VariedSide receive, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        mpi::Allgatherv operation{.receive = receive.blocks(on.remote()->size(), "recvbuf")};
        if (!is_in_place(on, send.data)) {
            operation.send = send.checked("sendbuf");
            require_outside(on, *operation.send, *operation.receive);
        }
        return operation;
    });
}

template <typename AnySide>
int alltoallv(Collective collective, AnySide send, AnySide receive, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        mpi::Alltoallv operation{.collective = collective, .receive = receive.blocks(on.remote()->size(), "recvbuf")};
        if (!is_in_place(on, send.data)) {
            operation.send = send.blocks(on.remote()->size(), "sendbuf");
            const int own = on.is_inter() ? 0 : on.rank();
            require_distinct(operation.send[own], operation.receive[own]);
        }
        return operation;
    });
}

} // namespace

int Allgather(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
              MPI_Datatype receive_type, MPI_Comm comm) {
    return allgather_or_alltoall(Collective::allgather, Side{send, send_count, send_type},
                                 Side{receive, receive_count, receive_type}, comm, Form::blocking());
}

int Iallgather(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
               MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request) {
    return allgather_or_alltoall(Collective::allgather, Side{send, send_count, send_type},
                                 Side{receive, receive_count, receive_type}, comm, Form::nonblocking(request));
}

int Allgather_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                   MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return allgather_or_alltoall(Collective::allgather, Side{send, send_count, send_type},
                                 Side{receive, receive_count, receive_type}, comm, Form::persistent(info, request));
}

int Allgatherv(const void* send, Count send_count, MPI_Datatype send_type, void* receive, CountArray receive_counts,
               CountArray receive_places, MPI_Datatype receive_type, MPI_Comm comm) {
    return allgatherv(Side{send, send_count, send_type},
                      VariedSide{receive, receive_counts, receive_places, receive_type}, comm, Form::blocking());
}

int Iallgatherv(const void* send, Count send_count, MPI_Datatype send_type, void* receive, CountArray receive_counts,
                CountArray receive_places, MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request) {
    return allgatherv(Side{send, send_count, send_type},
                      VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                      Form::nonblocking(request));
}

int Allgatherv_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive,
                    CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type, MPI_Comm comm,
                    MPI_Info info, MPI_Request* request) {
    return allgatherv(Side{send, send_count, send_type},
                      VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                      Form::persistent(info, request));
}

int Alltoall(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
             MPI_Datatype receive_type, MPI_Comm comm) {
    return allgather_or_alltoall(Collective::alltoall, Side{send, send_count, send_type},
                                 Side{receive, receive_count, receive_type}, comm, Form::blocking());
}

int Ialltoall(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
              MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request) {
    return allgather_or_alltoall(Collective::alltoall, Side{send, send_count, send_type},
                                 Side{receive, receive_count, receive_type}, comm, Form::nonblocking(request));
}

int Alltoall_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                  MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return allgather_or_alltoall(Collective::alltoall, Side{send, send_count, send_type},
                                 Side{receive, receive_count, receive_type}, comm, Form::persistent(info, request));
}

int Alltoallv(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type, void* receive,
              CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type, MPI_Comm comm) {
    return alltoallv(Collective::alltoallv, VariedSide{send, send_counts, send_places, send_type},
                     VariedSide{receive, receive_counts, receive_places, receive_type}, comm, Form::blocking());
}

int Ialltoallv(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type, void* receive,
               CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type, MPI_Comm comm,
               MPI_Request* request) {
    return alltoallv(Collective::alltoallv, VariedSide{send, send_counts, send_places, send_type},
                     VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                     Form::nonblocking(request));
}

int Alltoallv_init(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type,
                   void* receive, CountArray receive_counts, CountArray receive_places, MPI_Datatype receive_type,
                   MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return alltoallv(Collective::alltoallv, VariedSide{send, send_counts, send_places, send_type},
                     VariedSide{receive, receive_counts, receive_places, receive_type}, comm,
                     Form::persistent(info, request));
}

int Alltoallw(const void* send, CountArray send_counts, CountArray send_places, const MPI_Datatype* send_types,
              void* receive, CountArray receive_counts, CountArray receive_places, const MPI_Datatype* receive_types,
              MPI_Comm comm) {
    return alltoallv(Collective::alltoallw, TypedSide{send, send_counts, send_places, send_types},
                     TypedSide{receive, receive_counts, receive_places, receive_types}, comm, Form::blocking());
}

int Ialltoallw(const void* send, CountArray send_counts, CountArray send_places, const MPI_Datatype* send_types,
               void* receive, CountArray receive_counts, CountArray receive_places, const MPI_Datatype* receive_types,
               MPI_Comm comm, MPI_Request* request) {
    return alltoallv(Collective::alltoallw, TypedSide{send, send_counts, send_places, send_types},
                     TypedSide{receive, receive_counts, receive_places, receive_types}, comm,
                     Form::nonblocking(request));
}

int Alltoallw_init(const void* send, CountArray send_counts, CountArray send_places, const MPI_Datatype* send_types,
                   void* receive, CountArray receive_counts, CountArray receive_places,
                   const MPI_Datatype* receive_types, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return alltoallv(Collective::alltoallw, TypedSide{send, send_counts, send_places, send_types},
                     TypedSide{receive, receive_counts, receive_places, receive_types}, comm,
                     Form::persistent(info, request));
}

} // namespace tutti::c
