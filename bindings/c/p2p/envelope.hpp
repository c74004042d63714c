#pragma once

#include "c/arguments.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/status.hpp"

// Ranks, tags and statuses, between an ABI's numbers and the core's.
namespace tutti::c {

using mpi::Communicator;

/// A rank of the remote group, or proc_null.
[[gnu::always_inline]] inline int peer(const Communicator& on, int rank, const char* name = "dest") {
    if (on.is_direct(rank) || (rank >= 0 && rank < on.remote()->size())) [[likely]]
        return rank;
    if (rank != MPI_PROC_NULL)
        fail(ErrorClass::rank, "{} is {}, but the communicator has ranks 0 to {}", name, rank, on.remote()->size() - 1);
    return mpi::proc_null;
}

[[gnu::always_inline]] inline int source_peer(const Communicator& on, int rank) {
    return rank == MPI_ANY_SOURCE ? mpi::any_source : peer(on, rank, "source");
}

/// Every int from 0 up is a tag: MPI_TAG_UB is INT_MAX.
inline int send_tag(int tag) {
    return static_cast<int>(non_negative(tag, "tag", ErrorClass::tag));
}

inline int receive_tag(int tag) {
    return tag == MPI_ANY_TAG ? mpi::any_tag : send_tag(tag);
}

inline int abi_rank(int rank) {
    if (rank == mpi::proc_null)
        return MPI_PROC_NULL;
    return rank == mpi::any_source ? MPI_ANY_SOURCE : rank;
}

template <typename Status>
Status& real_status(Status* status) {
    if (status == MPI_STATUS_IGNORE)
        fail(ErrorClass::arg, "status is MPI_STATUS_IGNORE, but this call needs a real one");
    return required(status, "status");
}

/// Stores all but MPI_ERROR, which only the calls that complete several requests set (MPI 5.0, section 3.2.5).
inline void store(const mpi::Status& status, MPI_Status* to) {
    if (to == MPI_STATUS_IGNORE)
        return;
    required(to, "status").MPI_SOURCE = abi_rank(status.source);
    to->MPI_TAG = status.tag == mpi::any_tag ? MPI_ANY_TAG : status.tag;
    abi::set_status_bytes(*to, status.bytes);
    abi::set_status_cancelled(*to, status.cancelled);
}

/// The reverse of store, for a status that the program has filled in.
inline mpi::Status load(const MPI_Status& from) {
    const int source = from.MPI_SOURCE == MPI_PROC_NULL ? mpi::proc_null : from.MPI_SOURCE;
    return {from.MPI_SOURCE == MPI_ANY_SOURCE ? mpi::any_source : source,
            from.MPI_TAG == MPI_ANY_TAG ? mpi::any_tag : from.MPI_TAG, abi::status_bytes(from),
            abi::status_cancelled(from)};
}

/// Runs `operation(status)` and stores the status, also if the operation throws.
template <typename Operation>
[[gnu::always_inline]] inline void with_status(MPI_Status* to, Operation operation) {
    if (to != MPI_STATUS_IGNORE)
        required(to, "status");
    mpi::Status status;
    try {
        operation(status);
    } catch (const Error&) {
        store(status, to);
        throw;
    }
    store(status, to);
}

} // namespace tutti::c
