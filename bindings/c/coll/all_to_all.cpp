#include "c/coll/collective.hpp"

namespace tutti::c {
namespace {

/// The send buffer of an allgather, or none if it works in place.
HeldBuffer contribution(const Communicator& on, Side send, const coll::Blocks& received, Form form) {
    if (is_in_place(on, send.data))
        return {};
    const Buffer sent = send.checked("sendbuf");
    const Buffer own = received[on.is_inter() ? 0 : on.rank()];
    if (check_alias(sent, own, !on.is_inter()))
        return {};
    if (!check_alias(sent, received[0], !form.is_persistent() && sent.bytes() == own.bytes()))
        return sent;
    datatype::copy(sent, own); // Before rank 0's block takes its place.
    return {};
}

/// The same for an alltoall.
HeldBuffer outgoing(const Communicator& on, Side send, const coll::Blocks& received) {
    if (is_in_place(on, send.data))
        return {};
    const Buffer sent = send.checked("sendbuf");
    if (check_alias(sent, received[0], !on.is_inter()))
        return {};
    if (!on.is_inter())
        check_alias(sent, received[on.rank()], false);
    return sent;
}

bool are_all_alike(const HeldBlocks& one, const HeldBlocks& other, int number) {
    for (int index = 0; index < number; ++index) {
        const Buffer left = one[index];
        const Buffer right = other[index];
        if (left.count != right.count || (left.count > 0 && (left.base != right.base || left.type != right.type)))
            return false;
    }
    return true;
}

int allgather_or_alltoall(Collective collective, Side send, Side receive, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        const Buffer first = receive.checked("recvbuf");
        const bool gathers = collective == Collective::allgather;
        return mpi::AllgatherOrAlltoall{
            collective, gathers ? contribution(on, send, first, form) : outgoing(on, send, first), first};
    });
}

int allgatherv(Side send, VariedSide receive, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        mpi::Allgatherv operation{.receive = receive.blocks(on.remote()->size(), "recvbuf")};
        operation.send = contribution(on, send, *operation.receive, form);
        return operation;
    });
}

template <typename AnySide>
int alltoallv(Collective collective, AnySide send, AnySide receive, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        mpi::Alltoallv operation{.collective = collective, .receive = receive.blocks(on.remote()->size(), "recvbuf")};
        if (is_in_place(on, send.data))
            return operation;
        operation.send = send.blocks(on.remote()->size(), "sendbuf");
        const int own = on.is_inter() ? 0 : on.rank();
        check_alias(operation.send[own], operation.receive[own], !on.is_inter());
        if (abi::quirks.accepts_aliased_buffers && !on.is_inter() &&
            are_all_alike(operation.send, operation.receive, on.size()))
            operation.send = {};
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
