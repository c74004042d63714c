#include "c/coll/collective.hpp"

namespace tutti::c {
namespace {

[[gnu::always_inline]] inline int synchronize(MPI_Comm comm, Form form) {
    return form.call(comm, [](Communicator& /*on*/) { return mpi::Barrier{}; });
}

int broadcast(Side data, int root, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        mpi::Broadcast operation{.root = root_of(on, root)};
        if (operation.root.role != mpi::Root::Role::idle)
            operation.data = data.checked("buffer");
        return operation;
    });
}

template <typename RootSide>
int gather_or_scatter(Collective collective, Side own, RootSide blocks, int root, MPI_Comm comm, Form form) {
    const bool gathers = collective == Collective::gather || collective == Collective::gatherv;
    return form.call(comm, [&](Communicator& on) {
        mpi::GatherOrScatter operation{collective, root_of(on, root)};
        const bool root_has_block = operation.root.is_here() && !on.is_inter() && own.data != MPI_IN_PLACE;
        if (root_has_block || operation.root.role == mpi::Root::Role::member)
            operation.own = own.checked(gathers ? "sendbuf" : "recvbuf");
        if (operation.root.is_here())
            operation.blocks = blocks.blocks(on.remote()->size(), gathers ? "recvbuf" : "sendbuf");
        if (root_has_block && check_alias(*operation.own, operation.blocks[root], true))
            operation.own = {};
        return operation;
    });
}

} // namespace

int Barrier(MPI_Comm comm) {
    return synchronize(comm, Form::blocking());
}

int Ibarrier(MPI_Comm comm, MPI_Request* request) {
    return synchronize(comm, Form::nonblocking(request));
}

int Barrier_init(MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return synchronize(comm, Form::persistent(info, request));
}

int Bcast(void* data, Count count, MPI_Datatype type, int root, MPI_Comm comm) {
    return broadcast({data, count, type}, root, comm, Form::blocking());
}

int Ibcast(void* data, Count count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Request* request) {
    return broadcast({data, count, type}, root, comm, Form::nonblocking(request));
}

int Bcast_init(void* data, Count count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Info info,
               MPI_Request* request) {
    return broadcast({data, count, type}, root, comm, Form::persistent(info, request));
}

int Gather(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
           MPI_Datatype receive_type, int root, MPI_Comm comm) {
    return gather_or_scatter(Collective::gather, Side{send, send_count, send_type},
                             Side{receive, receive_count, receive_type}, root, comm, Form::blocking());
}

int Igather(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
            MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request) {
    return gather_or_scatter(Collective::gather, Side{send, send_count, send_type},
                             Side{receive, receive_count, receive_type}, root, comm, Form::nonblocking(request));
}

int Gather_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return gather_or_scatter(Collective::gather, Side{send, send_count, send_type},
                             Side{receive, receive_count, receive_type}, root, comm, Form::persistent(info, request));
}

int Gatherv(const void* send, Count send_count, MPI_Datatype send_type, void* receive, CountArray receive_counts,
            CountArray receive_places, MPI_Datatype receive_type, int root, MPI_Comm comm) {
    return gather_or_scatter(Collective::gatherv, Side{send, send_count, send_type},
                             VariedSide{receive, receive_counts, receive_places, receive_type}, root, comm,
                             Form::blocking());
}

int Igatherv(const void* send, Count send_count, MPI_Datatype send_type, void* receive, CountArray receive_counts,
             CountArray receive_places, MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request) {
    return gather_or_scatter(Collective::gatherv, Side{send, send_count, send_type},
                             VariedSide{receive, receive_counts, receive_places, receive_type}, root, comm,
                             Form::nonblocking(request));
}

int Gatherv_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive, CountArray receive_counts,
                 CountArray receive_places, MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Info info,
                 MPI_Request* request) {
    return gather_or_scatter(Collective::gatherv, Side{send, send_count, send_type},
                             VariedSide{receive, receive_counts, receive_places, receive_type}, root, comm,
                             Form::persistent(info, request));
}

int Scatter(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
            MPI_Datatype receive_type, int root, MPI_Comm comm) {
    return gather_or_scatter(Collective::scatter, Side{receive, receive_count, receive_type},
                             Side{send, send_count, send_type}, root, comm, Form::blocking());
}

int Iscatter(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
             MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request) {
    return gather_or_scatter(Collective::scatter, Side{receive, receive_count, receive_type},
                             Side{send, send_count, send_type}, root, comm, Form::nonblocking(request));
}

int Scatter_init(const void* send, Count send_count, MPI_Datatype send_type, void* receive, Count receive_count,
                 MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return gather_or_scatter(Collective::scatter, Side{receive, receive_count, receive_type},
                             Side{send, send_count, send_type}, root, comm, Form::persistent(info, request));
}

int Scatterv(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type, void* receive,
             Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm) {
    return gather_or_scatter(Collective::scatterv, Side{receive, receive_count, receive_type},
                             VariedSide{send, send_counts, send_places, send_type}, root, comm, Form::blocking());
}

int Iscatterv(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type, void* receive,
              Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request) {
    return gather_or_scatter(Collective::scatterv, Side{receive, receive_count, receive_type},
                             VariedSide{send, send_counts, send_places, send_type}, root, comm,
                             Form::nonblocking(request));
}

int Scatterv_init(const void* send, CountArray send_counts, CountArray send_places, MPI_Datatype send_type,
                  void* receive, Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Info info,
                  MPI_Request* request) {
    return gather_or_scatter(Collective::scatterv, Side{receive, receive_count, receive_type},
                             VariedSide{send, send_counts, send_places, send_type}, root, comm,
                             Form::persistent(info, request));
}

} // namespace tutti::c
