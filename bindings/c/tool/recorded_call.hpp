#pragma once

#include "abi/caller.hpp"
#include "c/call.hpp"
#include "c/tool/recorded_volume.hpp"
#include "mpi/errors/errhandler.hpp"

#include <array>
#include <optional>
#include <span>
#include <vector>

// What the profiler notes of a call's arguments and results; generate/c_recorded.py says which call notes what.
// Nothing here throws. Arguments that make no sense go unnoted, and the binding then refuses them.
namespace tutti::c {

using profile::Category;
using profile::Deed;
using profile::Synchronisation;

/// With a count for each member.
Count bytes_in(MPI_Comm comm, CountArray counts, MPI_Datatype type);

struct PreparedRequest;

class RecordedCall {
public:
    [[gnu::always_inline]] RecordedCall(const char* name, Category category, const void* return_address)
        : recording_(name, category, abi::call_site(return_address)), caller_(abi::call_site(return_address)),
          name_(name) {}

    bool is_on() const { return recording_.is_on(); }
    /// Notes read objects, and so need the lock. The binding takes it for itself, which is quicker than to nest.
    [[gnu::always_inline]] void lock() { call_.emplace(library::lock, name_, tutti_internal_caller); }
    [[gnu::always_inline]] void unlock() { call_.reset(); }
    int fail(int code) const {
        recording_.note(Deed::failed, {});
        return code;
    }
    void control(int level) const { recording_.control(level); }

    /// What is noted from here on has been started under this request.
    void use(MPI_Request request);
    /// The same for a persistent one. The notes are kept, and made at each start.
    void prepare(MPI_Request request);
    void start(int count, const MPI_Request* requests);
    void forget(const MPI_Request* request) const;

    void send(MPI_Comm comm, int dest, int tag, Count bytes) const;
    void post(int source) const;
    /// Has the binding fill in a status that the program ignores.
    void keep(MPI_Status*& status) {
        if (status == MPI_STATUS_IGNORE)
            status = &status_;
    }
    void find(Deed deed, MPI_Comm comm, const MPI_Status& status) const;

    void meet(MPI_Comm comm, Count bytes) const { take_part(Deed::met, comm, profile::nobody, bytes); }
    /// In an intercommunicator the root's group may pass anything for a buffer.
    template <typename Bytes>
    void join(MPI_Comm comm, int root, Bytes bytes) const {
        take_part(Deed::joined, comm, root, root == MPI_ROOT || root == MPI_PROC_NULL ? 0 : bytes());
    }
    /// For a trace, once a collective has succeeded.
    void trace(MPI_Comm comm, profile::Collective collective, const CollectiveArguments& arguments) const;
    void leave(const MPI_Comm* comm) const;

    void access(Deed deed, MPI_Win win, int target, Count bytes) const;
    /// With no target, it bears on all.
    void synchronise(MPI_Win win, Synchronisation kind, int target = profile::nobody) const;

    /// Where an access to a file begins, if it is not at an offset.
    enum : Count { at_own_pointer = -1, at_shared_pointer = -2 };
    void access_file(MPI_File fh, Count offset, Count bytes, bool is_collective) const;

private:
    friend class Awaited;

    /// The act's peer is a rank of the communicator, or else stays as it is.
    void note(Deed deed, const mpi::Communicator& on, profile::Act act) const;
    void note_status(Deed deed, const mpi::Communicator& on, const MPI_Status& status, Index request) const;
    void take_part(Deed deed, MPI_Comm comm, int root, Count bytes) const;

    profile::Recording recording_;
    abi::Caller caller_;
    const char* name_;
    std::optional<Call> call_;
    Index request_ = 0;
    PreparedRequest* prepared_ = nullptr;
    MPI_Status status_;
};

/// Requests that a call may end. It keeps their numbers and communicators, since their handles are gone by then.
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

    struct Entry {
        Ref<mpi::ErrorSink> owner;
        Index request = 0;
    };

    void make_room(int count, MPI_Status*& statuses);
    void note(int index, int status) const;

    const RecordedCall& call_;
    std::span<Entry> entries_;
    const MPI_Status* statuses_ = nullptr;
    std::array<Entry, few> few_entries_;
    std::array<MPI_Status, few> few_statuses_;
    std::vector<Entry> many_entries_;
    std::vector<MPI_Status> many_statuses_;
};

} // namespace tutti::c
