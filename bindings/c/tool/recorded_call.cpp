#include "c/tool/recorded_call.hpp"

#include "c/handles.hpp"
#include "mpi/p2p/probe.hpp"
#include "mpi/window/window.hpp"

#include <typeinfo>

namespace tutti::c {
namespace {

using mpi::Communicator;
using profile::Act;
using profile::Recording;

struct PreparedSend {
    Ref<const Communicator> on;
    Act act;
};

Immortal<std::map<MPI_Request, PreparedSend>> prepared_sends;

template <typename T>
T* look_up(HandleOf<T> handle) {
    return T::find(abi::index_of<T::kind>(handle));
}

/// The communicators that one split makes share an id.
std::uint64_t context_of(const Communicator& on) {
    return on.id() + (*on.local())[0].bits() + (*on.remote())[0].bits();
}

void introduce(const Recording& recording, const Communicator& on) {
    using mpi::PredefinedComm;
    using profile::ContextKind;
    ContextKind kind = on.is_inter() ? ContextKind::inter : ContextKind::intra;
    if (on.index() == static_cast<Index>(PredefinedComm::mpi_comm_world))
        kind = ContextKind::world;
    else if (on.index() == static_cast<Index>(PredefinedComm::mpi_comm_self))
        kind = ContextKind::self;
    recording.introduce(context_of(on), kind, on.name(), *on.local(), on.is_inter() ? on.remote().get() : nullptr);
}

/// The act's peer is a rank of the communicator.
[[gnu::always_inline]] inline void note_on(const Recording& recording, Deed deed, const Communicator& on, Act act) {
    act.context = context_of(on);
    if (recording.is_tracing()) [[unlikely]]
        introduce(recording, on);
    recording.note(deed, act, *on.remote());
}

void note_status(const Recording& recording, Deed deed, const Communicator& on, const MPI_Status& status) {
    if (status.MPI_SOURCE >= 0)
        note_on(recording, deed, on, {0, abi::status_bytes(status), status.MPI_SOURCE, status.MPI_TAG});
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

RecordedCall::RecordedCall(const char* name, Category category, const void* return_address)
    : recording_(name, category, abi::call_site(return_address)), caller_(abi::call_site(return_address)),
      call_(library::lock, name, tutti_internal_caller) {}

RecordedCall::~RecordedCall() = default;

void RecordedCall::send(MPI_Comm comm, int dest, int tag, Count bytes) const {
    if (const Communicator* on = look_up<Communicator>(comm); on && dest >= 0)
        note_on(recording_, Deed::sent, *on, {0, bytes, dest, tag});
}

void RecordedCall::find(Deed deed, MPI_Comm comm, const MPI_Status& status) const {
    if (const Communicator* on = look_up<Communicator>(comm))
        note_status(recording_, deed, *on, status);
}

void RecordedCall::prepare_send(MPI_Request request, MPI_Comm comm, int dest, int tag, Count bytes) const {
    if (const Communicator* on = look_up<Communicator>(comm); on && dest >= 0)
        (*prepared_sends)[request] = {on, {0, bytes, dest, tag}};
}

void RecordedCall::start(int count, const MPI_Request* requests) const {
    for (int index = 0; index < count; ++index)
        if (const auto found = prepared_sends->find(requests[index]); found != prepared_sends->end())
            note_on(recording_, Deed::sent, *found->second.on, found->second.act);
}

void RecordedCall::forget(const MPI_Request* request) const {
    if (request)
        prepared_sends->erase(*request);
}

void RecordedCall::take_part(Deed deed, MPI_Comm comm, int root, Count bytes) const {
    if (const Communicator* on = look_up<Communicator>(comm); on && !on->is_inter())
        note_on(recording_, deed, *on, {0, bytes, root, on->size()});
}

void RecordedCall::trace(MPI_Comm comm, const CollectiveArguments& arguments) const {
    const Communicator* on = recording_.is_tracing() ? look_up<Communicator>(comm) : nullptr;
    if (!on)
        return;
    const Volume volume = volume_of(arguments, *on);
    const bool has_root = arguments.pattern == Pattern::gather || arguments.pattern == Pattern::scatter;
    const int root = has_root ? arguments.root : profile::nobody;
    note_on(recording_, Deed::contributed, *on, {0, volume.sent, profile::nobody});
    const Act act{context_of(*on), volume.received, root};
    if (has_root && root < 0)
        recording_.note(Deed::collected, {act.context, act.bytes,
                                          root == MPI_ROOT ? profile::root_is_self : profile::root_is_in_own_group});
    else
        recording_.note(Deed::collected, act, *on->remote());
}

void RecordedCall::leave(const MPI_Comm* comm) const {
    if (comm)
        take_part(Deed::freed, *comm, profile::nobody, 0);
}

void RecordedCall::access(Deed deed, MPI_Win win, int target, Count bytes) const {
    if (auto* window = look_up<mpi::Window>(win); window && target >= 0)
        recording_.note(deed, {.bytes = bytes, .peer = target}, window->region().members());
}

void RecordedCall::fence(MPI_Win win) const {
    // The windows of one group count as one context, since their fences come in the same order in every member.
    if (auto* window = look_up<mpi::Window>(win))
        recording_.note(Deed::met, {.context = window->region().members().hash(), .tag = window->size()});
}

Awaited::Awaited(const RecordedCall& call, int count, const MPI_Request* requests, MPI_Status*& statuses)
    : call_(call) {
    make_room(requests ? std::max(count, 0) : 0, statuses);
    for (std::size_t index = 0; index < owners_.size(); ++index)
        if (const auto* request = look_up<mpi::Request>(requests[index]))
            owners_[index] = request->error_sink();
}

Awaited::Awaited(const RecordedCall& call, const MPI_Message* message, MPI_Status*& status) : call_(call) {
    make_room(1, status);
    if (const auto* found = message ? look_up<mpi::Message>(*message) : nullptr)
        owners_[0] = found->communicator();
}

Awaited::~Awaited() = default;

void Awaited::make_room(int count, MPI_Status*& statuses) {
    const bool are_ignored = statuses == MPI_STATUS_IGNORE || statuses == MPI_STATUSES_IGNORE;
    const auto size = static_cast<std::size_t>(count);
    if (count > few) {
        many_owners_.resize(size);
        many_statuses_.resize(are_ignored ? size : 0);
    }
    owners_ = {count > few ? many_owners_.data() : few_owners_.data(), size};
    if (are_ignored)
        statuses = count > few ? many_statuses_.data() : few_statuses_.data();
    statuses_ = statuses;
}

void Awaited::all_ended() const {
    for (int index = 0; index < std::ssize(owners_); ++index)
        note(index, index);
}

void Awaited::some_ended(int count, const int* indices) const {
    for (int place = 0; place < count; ++place)
        note(indices[place], place);
}

/// Of a communicator's requests, only receives have a source in their status.
void Awaited::note(int index, int status) const {
    const mpi::ErrorSink* owner = index >= 0 && index < std::ssize(owners_) ? owners_[index].get() : nullptr;
    if (owner && statuses_[status].MPI_SOURCE >= 0 && typeid(*owner) == typeid(Communicator))
        note_status(call_.recording_, Deed::received, static_cast<const Communicator&>(*owner), statuses_[status]);
}

} // namespace tutti::c
