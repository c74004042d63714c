// ULFM's calls. The death of a process ends its job, so they never meet a failed one.
#include "c/collective.hpp"
#include "c/communicator.hpp"
#include "engine/wait.hpp"
#include "mpi/derive.hpp"
#include "mpi/op.hpp"

namespace tutti::c {
namespace {

/// Keeps this process's vote apart from the result, since an intercommunicator has no reduction in place.
struct Agreement : mpi::Allreduce {
    std::unique_ptr<int> vote;
};

/// It runs in a context of its own, since processes may order it differently among the other collectives.
Ref<mpi::Request> start_agreement(Communicator& on, int* flag) {
    mpi::Type& type = committed_type(MPI_INT);
    auto vote = std::make_unique<int>(required(flag, "flag"));
    const mpi::Operands operands{buffer(vote.get(), 1, type, "flag"), buffer(flag, 1, type, "flag"),
                                 object<mpi::Op>(MPI_BAND).bind(type)};
    return mpi::make_request<mpi::CollectiveRequest<Agreement>>(*mpi::clone(on), Agreement{{operands}, std::move(vote)},
                                                                mpi::Persistence::once);
}

} // namespace

int Comm_agree(MPI_Comm comm, int* flag) {
    return guarded(comm, [&](Communicator& on) {
        const Ref<mpi::Request> request = start_agreement(on, flag);
        engine::wait_until([&] { return request->is_done(); });
        mpi::Status ignored;
        request->report(ignored);
    });
}

int Comm_iagree(MPI_Comm comm, int* flag, MPI_Request* request) {
    return guarded(comm, [&](Communicator& on) {
        MPI_Request& handle = required(request, "request");
        handle = new_handle(start_agreement(on, flag));
    });
}

int Comm_shrink(MPI_Comm comm, MPI_Comm* result) {
    return derive_communicator(comm, result, mpi::clone);
}

int Comm_ishrink(MPI_Comm comm, MPI_Comm* result, MPI_Request* request) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        MPI_Request& handle = required(request, "request");
        handle = new_handle(Ref(&mpi::Request::already_done()));
        return mpi::clone(parent);
    });
}

int Comm_revoke(MPI_Comm comm) {
    return guarded(comm, [](Communicator& on) { on.revoke(); });
}

int Comm_is_revoked(MPI_Comm comm, int* flag) {
    return guarded(comm, [&](Communicator& on) {
        engine::poll();
        required(flag, "flag") = on.context().is_revoked();
    });
}

int Comm_get_failed(MPI_Comm comm, MPI_Group* failed) {
    return guarded(comm, [&](Communicator& /*on*/) { required(failed, "failedgrp") = MPI_GROUP_EMPTY; });
}

int Comm_ack_failed(MPI_Comm comm, int wanted, int* acknowledged) {
    return guarded(comm, [&](Communicator& /*on*/) {
        non_negative(wanted, "num_to_ack", ErrorClass::arg);
        required(acknowledged, "num_acked") = 0;
    });
}

int Comm_failure_ack(MPI_Comm comm) {
    int acknowledged = 0;
    return Comm_ack_failed(comm, 0, &acknowledged);
}

} // namespace tutti::c
