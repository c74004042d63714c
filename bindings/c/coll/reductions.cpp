#include "c/coll/collective.hpp"

#include "c/coll/operand_type.hpp"

namespace tutti::c {
namespace {

/// The arguments that all reductions share, not yet checked.
struct Reducing {
    const void* send;
    const void* receive;
    MPI_Datatype type;
    MPI_Op op;

    /// In place, the operand is the first `sent` elements of the receive buffer.
    [[gnu::always_inline]] mpi::Operands checked(const Communicator& on, Count sent, Count received) const {
        mpi::Type& elements = operand_type(type, op);
        const bool in_place = is_in_place(on, send);
        mpi::Operands operands{
            unclassified_buffer(in_place ? receive : send, sent, elements.layout(), in_place ? "recvbuf" : "sendbuf"),
            unclassified_buffer(receive, received, elements.layout(), "recvbuf"), object<mpi::Op>(op).bind(elements)};
        if (!in_place)
            check_alias(operands.send, operands.receive, !on.is_inter());
        operands.classify();
        return operands;
    }
};

int reduce(Reducing given, Count count, int root_rank, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        const mpi::Root root = root_of(on, root_rank);
        if (root.role == mpi::Root::Role::idle)
            return mpi::Reduce{.root = root};
        if (root.is_here())
            return mpi::Reduce{given.checked(on, on.is_inter() ? 0 : count, count), root};
        if (given.send == MPI_IN_PLACE && count > 0)
            fail(ErrorClass::buffer, "sendbuf is MPI_IN_PLACE, which only the root may pass");
        return mpi::Reduce{given.checked(on, count, 0), root};
    });
}

[[gnu::always_inline]] inline int allreduce(Reducing given, Count count, MPI_Comm comm, Form form) {
    return form.call(
        comm, [&](Communicator & on)
                  __attribute__((always_inline)) { return mpi::Allreduce{given.checked(on, count, count)}; });
}

int reduce_scatter_block(Reducing given, Count count, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        const Count total = checked_multiply(non_negative(count, "recvcount"), on.size());
        mpi::ReduceScatter operation{Collective::reduce_scatter_block, given.checked(on, total, count)};
        operation.parts = HeldBlocks::following(operation.operands.send.slice(0, count));
        return operation;
    });
}

int reduce_scatter(Reducing given, CountArray counts, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        if (!counts)
            fail(ErrorClass::arg, "recvcounts is a null pointer");
        Count total = 0;
        for (int rank = 0; rank < on.size(); ++rank)
            total = checked_add(total, non_negative(counts[rank], "an element of recvcounts"));
        mpi::ReduceScatter operation{Collective::reduce_scatter, given.checked(on, total, counts[on.rank()])};
        Count first = 0;
        operation.parts = HeldBlocks::listing(on.size(), [&](int rank) {
            return operation.operands.send.slice(std::exchange(first, first + counts[rank]), counts[rank]);
        });
        return operation;
    });
}

int scan(Collective collective, Reducing given, Count count, MPI_Comm comm, Form form) {
    return form.call(comm, [&](Communicator& on) {
        if (on.is_inter())
            fail(ErrorClass::comm, "a scan is not defined on an intercommunicator");
        const bool has_result = collective == Collective::scan || on.rank() > 0;
        mpi::Scan operation{collective, given.checked(on, count, has_result ? count : 0)};
        // Rank 0 of an exscan ignores recvbuf, but refuses it as an alias like the others, so that all fail alike.
        if (given.send == given.receive)
            check_alias(operation.operands.send, operation.operands.send, true);
        return operation;
    });
}

} // namespace

int Reduce(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
    return reduce({send, receive, type, op}, count, root, comm, Form::blocking());
}

int Ireduce(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm,
            MPI_Request* request) {
    return reduce({send, receive, type, op}, count, root, comm, Form::nonblocking(request));
}

int Reduce_init(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm,
                MPI_Info info, MPI_Request* request) {
    return reduce({send, receive, type, op}, count, root, comm, Form::persistent(info, request));
}

[[gnu::always_inline]] inline int Allreduce(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op,
                                            MPI_Comm comm) {
    return allreduce({send, receive, type, op}, count, comm, Form::blocking());
}

int Iallreduce(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
               MPI_Request* request) {
    return allreduce({send, receive, type, op}, count, comm, Form::nonblocking(request));
}

int Allreduce_init(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Info info, MPI_Request* request) {
    return allreduce({send, receive, type, op}, count, comm, Form::persistent(info, request));
}

int Reduce_scatter_block(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter_block({send, receive, type, op}, count, comm, Form::blocking());
}

int Ireduce_scatter_block(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                          MPI_Request* request) {
    return reduce_scatter_block({send, receive, type, op}, count, comm, Form::nonblocking(request));
}

int Reduce_scatter_block_init(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                              MPI_Info info, MPI_Request* request) {
    return reduce_scatter_block({send, receive, type, op}, count, comm, Form::persistent(info, request));
}

int Reduce_scatter(const void* send, void* receive, CountArray counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter({send, receive, type, op}, counts, comm, Form::blocking());
}

int Ireduce_scatter(const void* send, void* receive, CountArray counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                    MPI_Request* request) {
    return reduce_scatter({send, receive, type, op}, counts, comm, Form::nonblocking(request));
}

int Reduce_scatter_init(const void* send, void* receive, CountArray counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                        MPI_Info info, MPI_Request* request) {
    return reduce_scatter({send, receive, type, op}, counts, comm, Form::persistent(info, request));
}

int Scan(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    return scan(Collective::scan, {send, receive, type, op}, count, comm, Form::blocking());
}

int Iscan(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
          MPI_Request* request) {
    return scan(Collective::scan, {send, receive, type, op}, count, comm, Form::nonblocking(request));
}

int Scan_init(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Info info,
              MPI_Request* request) {
    return scan(Collective::scan, {send, receive, type, op}, count, comm, Form::persistent(info, request));
}

int Exscan(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    return scan(Collective::exscan, {send, receive, type, op}, count, comm, Form::blocking());
}

int Iexscan(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
            MPI_Request* request) {
    return scan(Collective::exscan, {send, receive, type, op}, count, comm, Form::nonblocking(request));
}

int Exscan_init(const void* send, void* receive, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                MPI_Info info, MPI_Request* request) {
    return scan(Collective::exscan, {send, receive, type, op}, count, comm, Form::persistent(info, request));
}

} // namespace tutti::c
