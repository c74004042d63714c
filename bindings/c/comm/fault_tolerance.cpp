// ULFM's calls.
#include "c/comm/communicator.hpp"
#include "c/comm/group.hpp"
#include "engine/progress/wait.hpp"
#include "mpi/comm/recovery.hpp"
#include "mpi/wait_detail.hpp"

namespace tutti::c {
namespace {

void give_failed(MPI_Group* to, const Communicator& on, std::span<const ProcessName> failed) {
    give_group(to, make_ref<engine::ProcessSet>(std::vector(failed.begin(), failed.end())), on.session());
}

} // namespace

int Comm_agree(MPI_Comm comm, int* flag) {
    return guarded(comm, [&](Communicator& on) {
        const Ref<mpi::Request> request = mpi::start_agreement(on, required(flag, "flag"));
        const engine::Awaiting awaiting([&] { return mpi::wait_detail_of(on); });
        engine::wait_until([&] { return request->is_done(); });
        mpi::Status ignored;
        request->report(ignored);
    });
}

int Comm_iagree(MPI_Comm comm, int* flag, MPI_Request* request) {
    return guarded(comm, [&](Communicator& on) {
        MPI_Request& handle = required(request, "request");
        handle = new_handle(mpi::start_agreement(on, required(flag, "flag")));
    });
}

int Comm_shrink(MPI_Comm comm, MPI_Comm* result) {
    return derive_communicator(comm, result, mpi::shrink);
}

int Comm_ishrink(MPI_Comm comm, MPI_Comm* result, MPI_Request* request) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        MPI_Request& handle = required(request, "request");
        const mpi::Shrinking shrinking = mpi::start_shrinking(parent);
        handle = new_handle(shrinking.request);
        return shrinking.result;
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
    return guarded(comm, [&](Communicator& on) {
        engine::poll();
        give_failed(failed, on, on.failures().all());
    });
}

int Comm_ack_failed(MPI_Comm comm, int wanted, int* acknowledged) {
    return guarded(comm, [&](Communicator& on) {
        int& count = required(acknowledged, "num_acked");
        on.failures().acknowledge(non_negative(wanted, "num_to_ack", ErrorClass::arg));
        count = static_cast<int>(on.failures().acknowledged().size());
    });
}

int Comm_failure_ack(MPI_Comm comm) {
    return guarded(comm, [](Communicator& on) {
        engine::poll();
        on.failures().acknowledge(SIZE_MAX);
    });
}

int Comm_failure_get_acked(MPI_Comm comm, MPI_Group* failed) {
    return guarded(comm, [&](Communicator& on) { give_failed(failed, on, on.failures().acknowledged()); });
}

} // namespace tutti::c
