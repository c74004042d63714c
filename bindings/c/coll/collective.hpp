#pragma once

#include "c/info.hpp"
#include "c/p2p/envelope.hpp"
#include "mpi/coll/collective.hpp"
#include "mpi/coll/collective_operations.hpp"
#include "quirks.hpp"

// What the bindings of the collectives share. Each converts its arguments in one function, for all three forms.
namespace tutti::c {

using coll::Collective;
using mpi::HeldBlocks;
using mpi::HeldBuffer;

/// Blocking, nonblocking or persistent, with the arguments that the form adds.
class Form {
public:
    static Form blocking() { return {}; }
    static Form nonblocking(MPI_Request* request) { return {mpi::Persistence::once, request, MPI_INFO_NULL}; }
    static Form persistent(MPI_Info info, MPI_Request* request) {
        return {mpi::Persistence::persistent, request, info};
    }

    bool is_persistent() const { return persistence_ == mpi::Persistence::persistent; }

    /// Makes the call whose operation `convert(communicator)` gives.
    template <typename Convert>
    [[gnu::always_inline]] int call(MPI_Comm comm, Convert convert) const {
        return guarded(
            comm, [&](Communicator & on) __attribute__((always_inline)) {
                auto operation = convert(on);
                if (is_blocking_)
                    return mpi::run_collective(on, operation);
                MPI_Request& handle = required(request_, "request");
                if (is_persistent())
                    hints(info_); // No hint applies, but the handle must be valid.
                handle = new_handle(mpi::make_collective_request(on, std::move(operation), persistence_));
            });
    }

private:
    Form() = default;
    Form(mpi::Persistence persistence, MPI_Request* request, MPI_Info info)
        : is_blocking_(false), persistence_(persistence), request_(request), info_(info) {}

    bool is_blocking_ = true;
    mpi::Persistence persistence_ = mpi::Persistence::once;
    MPI_Request* request_ = nullptr;
    MPI_Info info_{};
};

inline mpi::Root root_of(const Communicator& on, int root) {
    using Role = mpi::Root::Role;
    if (root >= 0 && root < on.remote()->size()) [[likely]]
        return {root, !on.is_inter() && root == on.rank() ? Role::root : Role::member};
    if (!on.is_inter() || (root != MPI_ROOT && root != MPI_PROC_NULL))
        fail(ErrorClass::root, "root is {}, but the {} has ranks 0 to {}", root,
             on.is_inter() ? "remote group" : "communicator", on.remote()->size() - 1);
    return {on.rank(), root == MPI_ROOT ? Role::root : Role::idle};
}

/// An intercommunicator has no calls in place; there the argument is refused as a buffer.
inline bool is_in_place(const Communicator& on, const void* data) {
    return data == MPI_IN_PLACE && !on.is_inter();
}

/// Whether the program passed the same memory twice, which the call is then to take for MPI_IN_PLACE. Throws unless the
/// ABI tolerates that and the call `can_work_in_place`. Buffers of different types may start together and interleave.
inline bool check_alias(const Buffer& sent, const Buffer& received, bool can_work_in_place) {
    if (sent.base != received.base || sent.type != received.type || !sent.base || sent.bytes() == 0 ||
        received.bytes() == 0) [[likely]]
        return false;
    if (!abi::quirks.accepts_aliased_buffers || !can_work_in_place)
        fail(ErrorClass::buffer, "sendbuf and recvbuf are the same memory; pass MPI_IN_PLACE instead");
    return true;
}

/// The arguments that describe one side of a call, not yet checked: they may not count in this process.
struct Side {
    const void* data;
    Count count;
    MPI_Datatype type;

    [[gnu::always_inline]] Buffer checked(const char* name) const { return buffer(data, count, type, name); }
    HeldBlocks blocks(int /*number*/, const char* name) const { return HeldBlocks::following(checked(name)); }
};

/// A side of a call with a v: displacements count in extents.
struct VariedSide {
    const void* data;
    CountArray counts;
    CountArray displacements;
    MPI_Datatype type;

    HeldBlocks blocks(int number, const char* name) const;
};

/// A side of a call with a w: displacements count in bytes.
struct TypedSide {
    const void* data;
    CountArray counts;
    CountArray displacements;
    const MPI_Datatype* types;

    HeldBlocks blocks(int number, const char* name) const;
};

} // namespace tutti::c
