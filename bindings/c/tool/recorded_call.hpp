#pragma once

#include "abi/caller.hpp"
#include "c/call.hpp"
#include "c/tool/recorded_volume.hpp"
#include "mpi/errors/errhandler.hpp"

#include <array>
#include <span>
#include <vector>

// What the profiler notes of a call's arguments and results; generate/c_recorded.py says which call notes what.
// Nothing here throws. Arguments that make no sense go unnoted, and the binding then refuses them.
namespace tutti::c {

using profile::Category;
using profile::Deed;

/// With a count for each member.
Count bytes_in(MPI_Comm comm, CountArray counts, MPI_Datatype type);

class RecordedCall {
public:
    RecordedCall(const char* name, Category category, const void* return_address);
    ~RecordedCall();

    bool is_on() const { return recording_.is_on(); }
    int fail(int code) const {
        recording_.retract();
        return code;
    }

    void send(MPI_Comm comm, int dest, int tag, Count bytes) const;
    /// Has the binding fill in a status that the program ignores.
    void keep(MPI_Status*& status) {
        if (status == MPI_STATUS_IGNORE)
            status = &status_;
    }
    void find(Deed deed, MPI_Comm comm, const MPI_Status& status) const;

    /// Persistent sends are noted at each start.
    void prepare_send(MPI_Request request, MPI_Comm comm, int dest, int tag, Count bytes) const;
    void start(int count, const MPI_Request* requests) const;
    void forget(const MPI_Request* request) const;

    void meet(MPI_Comm comm, Count bytes) const { take_part(Deed::met, comm, profile::nobody, bytes); }
    /// In an intercommunicator the root's group may pass anything for a buffer.
    template <typename Bytes>
    void join(MPI_Comm comm, int root, Bytes bytes) const {
        take_part(Deed::joined, comm, root, root == MPI_ROOT || root == MPI_PROC_NULL ? 0 : bytes());
    }
    /// For a trace, once a collective has succeeded.
    void trace(MPI_Comm comm, const CollectiveArguments& arguments) const;
    void leave(const MPI_Comm* comm) const;

    void access(Deed deed, MPI_Win win, int target, Count bytes) const;
    void fence(MPI_Win win) const;

private:
    friend class Awaited;

    void take_part(Deed deed, MPI_Comm comm, int root, Count bytes) const;

    profile::Recording recording_;
    abi::Caller caller_;
    /// It holds the lock, for the objects that the notes read.
    Call call_;
    MPI_Status status_;
};

/// Receives that a call may end. It keeps their communicators, since their handles are gone by then.
class Awaited {
public:
    /// Points `statuses` at its own, if the program ignores them.
    Awaited(const RecordedCall& call, int count, const MPI_Request* requests, MPI_Status*& statuses);
    Awaited(const RecordedCall& call, const MPI_Message* message, MPI_Status*& status);
    ~Awaited();

    /// The first status is that of this request, unless `index` is MPI_UNDEFINED.
    void ended(int index) const { note(index, 0); }
    void all_ended() const;
    void some_ended(int count, const int* indices) const;

private:
    static constexpr int few = 4;

    void make_room(int count, MPI_Status*& statuses);
    void note(int index, int status) const;

    const RecordedCall& call_;
    std::span<Ref<mpi::ErrorSink>> owners_;
    const MPI_Status* statuses_ = nullptr;
    std::array<Ref<mpi::ErrorSink>, few> few_owners_;
    std::array<MPI_Status, few> few_statuses_;
    std::vector<Ref<mpi::ErrorSink>> many_owners_;
    std::vector<MPI_Status> many_statuses_;
};

} // namespace tutti::c
