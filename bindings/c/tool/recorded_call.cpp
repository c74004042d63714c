#include "c/tool/recorded_call.hpp"

#include "c/handles.hpp"
#include "mpi/io/file.hpp"
#include "mpi/p2p/probe.hpp"
#include "mpi/window/window.hpp"

#include <typeinfo>

namespace tutti::c {

using mpi::Communicator;
using profile::Act;
using profile::ContextKind;
using profile::Recording;

struct PreparedRequest {
    [[gnu::noinline]] void add(Deed deed, const Communicator& where, const Act& act) {
        on = Ref<const Communicator>(&where);
        notes.emplace_back(deed, act);
    }

    /// Null for a receive.
    Ref<const Communicator> on;
    std::vector<std::pair<Deed, Act>> notes;
};

namespace {

Immortal<std::map<MPI_Request, PreparedRequest>> prepared_requests;
/// How many persistent collectives each context has had.
Immortal<std::map<std::uint64_t, std::int32_t>> persistent_collectives;

template <typename T>
T* look_up(HandleOf<T> handle) {
    return T::find(abi::index_of<T::kind>(handle));
}

/// The communicators that one split makes share an id.
[[gnu::always_inline]] inline std::uint64_t context_of(const Communicator& on) {
    return on.id() + (*on.local())[0].bits() + (*on.remote())[0].bits();
}

[[gnu::noinline]] void introduce(const Recording& recording, const Communicator& on) {
    const bool is_self = on.index() == static_cast<Index>(mpi::PredefinedComm::mpi_comm_self);
    const ContextKind kind = is_self ? ContextKind::self : on.is_inter() ? ContextKind::inter : ContextKind::intra;
    recording.introduce(context_of(on), kind, on.name(), *on.local(), on.is_inter() ? on.remote().get() : nullptr);
}

void note_on_window(const Recording& recording, Deed deed, mpi::Window& window, Act act) {
    const engine::ProcessSet& members = window.region().members();
    act.context = window.region().id() + members[0].bits();
    if (recording.is_tracing()) [[unlikely]]
        recording.introduce(act.context, ContextKind::window, window.name(), members, nullptr);
    recording.note(deed, act, members);
}

/// An access that goes on where the file's last one ended starts no piece of its own.
Count pieces_of_access(mpi::io::File& file, Count offset, Count bytes) try {
    static constinit std::array<Count, 16> last_ends{};
    if (offset == RecordedCall::at_shared_pointer)
        return 1;
    const mpi::io::Shape shape = file.view().region(offset < 0 ? file.pointer() : offset, bytes).shape();
    return shape.runs - (std::exchange(last_ends[file.index() % last_ends.size()], shape.high) == shape.low ? 1 : 0);
} catch (const Error&) {
    return 0;
}

} // namespace

Count bytes_in(MPI_Comm comm, CountArray counts, MPI_Datatype type) {
    const Communicator* on = look_up<Communicator>(comm);
    Count sum = 0;
    for (int rank = 0; on && !on->is_inter() && counts && rank < on->size(); ++rank)
        if (__builtin_add_overflow(sum, counts[rank], &sum))
            return 0;
    return bytes_in(sum, type);
}

[[gnu::always_inline]] inline void RecordedCall::note(Deed deed, const Communicator& on, Act act) const {
    if (prepared_) [[unlikely]] {
        return prepared_->add(deed, on, act);
    }
    act.context = context_of(on);
    act.request |= request_;
    if (recording_.is_tracing()) [[unlikely]]
        introduce(recording_, on);
    if (act.peer < 0)
        recording_.note(deed, act);
    else
        recording_.note(deed, act, *on.remote());
}

[[gnu::flatten]] void RecordedCall::note_status(Deed deed, const Communicator& on, const MPI_Status& status,
                                                Index request) const {
    if (status.MPI_SOURCE >= 0)
        note(deed, on, {0, abi::status_bytes(status), status.MPI_SOURCE, status.MPI_TAG, request});
}

/// The request that stands for all sends that were over at once belongs to nothing, and counts as none.
void RecordedCall::use(MPI_Request request) {
    const mpi::Request* found = look_up<mpi::Request>(request);
    request_ = found && found->error_sink() ? found->index() : 0;
}

void RecordedCall::prepare(MPI_Request request) {
    prepared_ = &((*prepared_requests)[request] = {});
}

void RecordedCall::start(int count, const MPI_Request* requests) {
    for (const MPI_Request& request : std::span(requests, static_cast<std::size_t>(count))) {
        const auto found = prepared_requests->find(request);
        if (found == prepared_requests->end())
            continue;
        use(request);
        for (const auto& [deed, act] : found->second.notes) {
            if (found->second.on)
                note(deed, *found->second.on, act);
            else
                recording_.note(deed, {.request = request_});
        }
    }
}

void RecordedCall::forget(const MPI_Request* request) const {
    const auto prepared = request ? prepared_requests->extract(*request) : decltype(prepared_requests->extract({}))();
    if (!prepared || prepared.mapped().notes.empty())
        return;
    if (const auto& [deed, act] = prepared.mapped().notes.front(); deed == Deed::met || deed == Deed::joined)
        note(Deed::freed, *prepared.mapped().on, {.tag = act.tag});
}

[[gnu::flatten]] void RecordedCall::send(MPI_Comm comm, int dest, int tag, Count bytes) const {
    if (const Communicator* on = look_up<Communicator>(comm); on && dest >= 0)
        note(Deed::sent, *on, {0, bytes, dest, tag});
}

void RecordedCall::post(int source) const {
    if (source == MPI_PROC_NULL)
        return;
    if (prepared_)
        prepared_->notes.emplace_back(Deed::posted, Act{});
    else
        recording_.note(Deed::posted, {.request = request_});
}

void RecordedCall::find(Deed deed, MPI_Comm comm, const MPI_Status& status) const {
    if (const Communicator* on = look_up<Communicator>(comm))
        note_status(deed, *on, status, 0);
}

void RecordedCall::take_part(Deed deed, MPI_Comm comm, int root, Count bytes) const {
    if (const Communicator* on = look_up<Communicator>(comm))
        note(deed, *on,
             {0, bytes, std::max(root, profile::nobody), prepared_ ? ++(*persistent_collectives)[context_of(*on)] : 0});
}

void RecordedCall::trace(MPI_Comm comm, profile::Collective collective, const CollectiveArguments& arguments) const {
    const Communicator* on = recording_.is_tracing() ? look_up<Communicator>(comm) : nullptr;
    if (!on)
        return;
    const Volume volume = volume_of(arguments, *on);
    int root = arguments.root;
    if (arguments.pattern != Pattern::gather && arguments.pattern != Pattern::scatter)
        root = profile::nobody;
    else if (root < 0)
        root = root == MPI_ROOT ? profile::root_is_self : profile::root_is_in_own_group;
    note(Deed::contributed, *on, {0, volume.sent, profile::nobody, static_cast<std::int32_t>(collective)});
    note(Deed::collected, *on, {0, volume.received, root});
}

void RecordedCall::leave(const MPI_Comm* comm) const {
    if (const Communicator* on = comm ? look_up<Communicator>(*comm) : nullptr) {
        persistent_collectives->erase(context_of(*on));
        note(Deed::freed, *on, {});
    }
}

void RecordedCall::access(Deed deed, MPI_Win win, int target, Count bytes) const {
    if (auto* window = look_up<mpi::Window>(win); window && target >= 0)
        note_on_window(recording_, deed, *window, {.bytes = bytes, .peer = target});
}

void RecordedCall::synchronise(MPI_Win win, Synchronisation kind, int target) const {
    const bool is_collective = kind == Synchronisation::fence || kind == Synchronisation::freed;
    auto* window = is_collective || recording_.is_tracing() ? look_up<mpi::Window>(win) : nullptr;
    if (window && is_collective)
        note_on_window(recording_, kind == Synchronisation::fence ? Deed::met : Deed::freed, *window, {});
    if (window && recording_.is_tracing())
        note_on_window(recording_, Deed::synchronised, *window,
                       {.peer = target, .tag = static_cast<std::int32_t>(kind)});
}

void RecordedCall::access_file(MPI_File fh, Count offset, Count bytes, bool is_collective) const {
    auto* file = look_up<mpi::io::File>(fh);
    if (!file || bytes == 0)
        return;
    const Count pieces = is_collective || file->file_group().size() == 1 ? 0 : pieces_of_access(*file, offset, bytes);
    recording_.note(Deed::accessed_file,
                    {.bytes = bytes, .tag = static_cast<std::int32_t>(std::min<Count>(pieces, INT32_MAX))});
}

Awaited::Awaited(const RecordedCall& call, int count, const MPI_Request* requests, MPI_Status*& statuses)
    : call_(call) {
    make_room(requests ? std::max(count, 0) : 0, statuses);
    for (std::size_t index = 0; index < entries_.size(); ++index)
        if (const auto* request = look_up<mpi::Request>(requests[index]); request && request->is_active())
            entries_[index] = {request->error_sink(), request->index()};
}

Awaited::Awaited(const RecordedCall& call, const MPI_Message* message, MPI_Status*& status) : call_(call) {
    make_room(1, status);
    if (const auto* found = message ? look_up<mpi::Message>(*message) : nullptr)
        entries_[0].owner = found->communicator();
}

Awaited::~Awaited() = default;

void Awaited::make_room(int count, MPI_Status*& statuses) {
    const bool are_ignored = statuses == MPI_STATUS_IGNORE || statuses == MPI_STATUSES_IGNORE;
    const auto size = static_cast<std::size_t>(count);
    if (count > few) {
        many_entries_.resize(size);
        many_statuses_.resize(are_ignored ? size : 0);
    }
    entries_ = {count > few ? many_entries_.data() : few_entries_.data(), size};
    if (are_ignored)
        statuses = count > few ? many_statuses_.data() : few_statuses_.data();
    statuses_ = statuses;
}

void Awaited::all_ended() const {
    for (int index = 0; index < std::ssize(entries_); ++index)
        note(index, index);
}

void Awaited::some_ended(int count, const int* indices) const {
    for (int place = 0; place < count; ++place)
        note(indices[place], place);
}

/// Of a communicator's requests, only receives have a source in their status.
void Awaited::note(int index, int status) const {
    const mpi::ErrorSink* owner = index >= 0 && index < std::ssize(entries_) ? entries_[index].owner.get() : nullptr;
    if (!owner || typeid(*owner) != typeid(Communicator))
        return;
    const MPI_Status& outcome = statuses_[status];
    const Index request = entries_[index].request;
    if (abi::status_cancelled(outcome))
        call_.recording_.note(Deed::cancelled, {.request = request});
    else if (outcome.MPI_SOURCE >= 0)
        call_.note_status(Deed::received, static_cast<const Communicator&>(*owner), outcome, request);
    else
        call_.recording_.note(Deed::completed, {.request = request});
}

} // namespace tutti::c
