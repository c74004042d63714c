#include "mpi/comm/communicator.hpp"

#include "coll/blocking.hpp"
#include "coll/strays.hpp"
#include "coll/tasks.hpp"
#include "engine/liveness.hpp"
#include "engine/peer.hpp"
#include "engine/progress/wait.hpp"
#include "engine/runtime.hpp"
#include "fault/ulfm/agreement.hpp"
#include "mpi/check/leftovers.hpp"
#include "mpi/comm/group_algebra.hpp"
#include "mpi/info/memory_kinds.hpp"
#include "mpi/instance.hpp"

namespace tutti::mpi {
namespace {

/// Promises that a program may make. The engine is as quick without them, so they are only recorded.
constexpr std::array<std::string_view, 5> assertions{"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                                     "mpi_assert_exact_length", "mpi_assert_allow_overtaking",
                                                     "mpi_assert_strict_persistent_collective_ordering"};

} // namespace

Communicator::Communicator(Members local, Members remote, engine::ContextId id, Ref<Session> session,
                           engine::Channel& channel)
    : local_(std::move(local)), remote_(remote ? std::move(remote) : local_), context_(id, channel),
      channel_(static_cast<std::uint8_t>(channel.index())), is_inter_(remote_.get() != local_.get()),
      session_(std::move(session)), connection_(*local_, *remote_) {
    if (is_checked_)
        check::note_communicator(id);
    prepare_for_failures();
}

// Siblings take the channels in turn, since a program most often makes one for each of its threads.
engine::Channel& Communicator::channel_for_child(const engine::ProcessSet& members) const {
    return is_inter_ ? engine::main_channel() : engine::current_runtime().choose_channel(members, channel_ + derived_);
}

void Communicator::prepare_for_failures() {
    if (engine::survives_failures())
        context_->spread_revocation_among(*whole_members());
}

void Communicator::narrow(Members local, Members remote) {
    local_ = std::move(local);
    remote_ = remote ? std::move(remote) : local_;
    recent_queues_ = {};
    direct_ranks_ = is_watched() ? 0 : remote_->size();
    prepare_for_failures();
}

[[gnu::noinline]] engine::MatchQueues& Communicator::find_queues(int remote_rank) const {
    engine::MatchQueues& found = context_->queues((*remote_)[remote_rank]);
    recent_queues_[static_cast<unsigned>(remote_rank) % recent_queues_.size()] = {remote_rank, &found};
    return found;
}

Failures& Communicator::failures() {
    failures_.update(*local_, *remote_);
    return failures_;
}

void Communicator::require_intact() {
    context_->require_unrevoked();
    if (const std::span<const ProcessName> lost = failures().all(); !lost.empty())
        engine::fail_for_dead_process(lost.front());
}

std::optional<ProcessName> Communicator::unacknowledged_sender() {
    for (const ProcessName lost : failures().unacknowledged())
        if (remote_->rank_of(lost) != ProcessSet::absent)
            return lost;
    return {};
}

void Communicator::require_intra() const {
    if (is_inter_)
        fail(ErrorClass::comm, "the communicator is an intercommunicator, which this call does not take");
}

void Communicator::require_inter() const {
    if (!is_inter_)
        fail(ErrorClass::comm, "the communicator is not an intercommunicator");
}

int Communicator::start_in_whole(const engine::ProcessSet& group) const {
    const engine::ProcessSet& other = &group == local_.get() ? *remote_ : *local_;
    return other[0] < group[0] ? other.size() : 0;
}

Members Communicator::whole_members() const {
    if (!is_inter_)
        return local_;
    return start_in_whole(*local_) == 0 ? union_of(*local_, *remote_) : union_of(*remote_, *local_);
}

std::unique_ptr<coll::CollectiveGroup> Communicator::make_revocable_group(Members members, engine::ContextId id) const {
    auto made = std::make_unique<coll::CollectiveGroup>(std::move(members), id, context_->channel());
    made->context().depend_on(*context_);
    return made;
}

coll::CollectiveGroup& Communicator::make_group() {
    group_ = make_revocable_group(local_, mix(id_for(SideContext::local_collectives), (*local_)[0].bits()));
    return *group_;
}

coll::CollectiveGroup& Communicator::whole_group() {
    if (!is_inter_)
        return collective_group();
    if (!whole_group_)
        whole_group_ = make_revocable_group(whole_members(), id_for(SideContext::whole_collectives));
    return *whole_group_;
}

coll::CollectiveGroup& Communicator::request_group() {
    if (!request_group_)
        request_group_ = make_revocable_group(whole_members(), id_for(SideContext::requested_collectives));
    return *request_group_;
}

void Communicator::revoke() {
    if (context_->is_revoked())
        return;
    for (const ProcessName member : whole_members()->names())
        if (member != (*local_)[rank()])
            context_->queues(member).peer.notify({.context = id(), .kind = engine::PacketKind::revoke}, {});
    context_->revoke();
    engine::wake_own_threads();
}

engine::Task Communicator::meet() {
    if (const Members members = whole_members(); fault::may_outlive_each_other(*members)) {
        fault::Agreement agreement;
        agreement.start(members, mix(id_for(SideContext::settling), ++meetings_));
        co_await agreement;
        co_return;
    }
    coll::CollectiveGroup members = make_settling_group();
    coll::Team team(members, {coll::Collective::barrier});
    co_await coll::barrier(team);
    team.finish();
}

// After the first barrier every envelope has reached its receiver's queue. The second keeps each sender here until
// its receivers have their data, which matters for requests that the program freed instead of completing.
void Communicator::settle() {
    coll::CollectiveGroup members = make_settling_group();
    const auto meet_all = [&] {
        fault::may_outlive_each_other(members.members()) ? engine::run(meet()) : coll::barrier(members);
    };
    engine::finish_transfers();
    meet_all();
    engine::finish_transfers();
    // Only here has every process made its last call, and none begun anew with a session.
    const bool is_last_call = is_predefined() && instance::has_one_user();
    const std::string stray = is_last_call ? coll::describe_stray(members) : "";
    meet_all();
    if (!stray.empty())
        throw Error(ErrorClass::not_same, stray);
}

void Communicator::free() {
    attributes_.clear(index());
    connection_.undo(fault::Parting::stay_connected);
    free_handle();
}

void Communicator::disconnect() {
    // The delete callbacks may still communicate.
    attributes_.clear(index());
    settle();
    // Nothing can receive these any more, and they would keep the context, and so its peers, for ever.
    while (engine::UnexpectedMessage* unmatched = context_->find_unexpected(nullptr, engine::any_tag))
        context_->take_unexpected(*unmatched);
    if (connection_.binds_other_jobs())
        part_from_other_jobs();
    free();
}

// A failure ends its whole job, so no member may go on until all of its own job have let go of the others.
void Communicator::part_from_other_jobs() {
    connection_.undo(fault::Parting::disconnect);
    const JobId own_job = (*local_)[rank()].job;
    std::vector<ProcessName> names = whole_members()->names();
    std::erase_if(names, [&](ProcessName name) { return name.job != own_job; });
    fault::Agreement own_side;
    own_side.start(make_ref<ProcessSet>(std::move(names)), id_for(SideContext::parting));
    engine::wait(own_side);
}

void Communicator::accept_hints(const Hints& given) {
    if (given.entries().empty())
        return;
    for (const std::string_view key : assertions)
        if (const std::optional<bool> flag = given.get_flag(key))
            hints_.set(key, *flag ? "true" : "false");
    accept_asserted_memory_kinds(given, hints_);
}

Hints Communicator::hints_in_use() const {
    Hints used = hints_;
    for (const std::string_view key : assertions)
        used.set(key, hints_.get(key).value_or("false"));
    used.set(memory_kinds_key, memory_kinds_of(session()));
    return used;
}

} // namespace tutti::mpi
