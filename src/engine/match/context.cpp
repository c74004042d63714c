#include "engine/match/context.hpp"

#include "base/immortal.hpp"
#include "engine/channel.hpp"
#include "engine/fault/failures.hpp"
#include "engine/match/unreceived.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "runtime/job.hpp"

#include <list>

namespace tutti::engine {
namespace {

constinit Immortal<PointerMap<Context>> contexts;
/// Messages for a revoked context may come after it has gone, so from then on an unreceived one means nothing.
constinit bool was_any_revoked = false;

} // namespace

ContextId fresh_context_id() {
    static std::uint64_t made = 0;
    return mix(runtime::Job::current().self().bits(), ++made);
}

std::vector<Context*> contexts_with_unexpected() {
    std::vector<Context*> found;
    contexts->for_each([&](Context& context) {
        if (!was_any_revoked && context.find_unexpected(nullptr, any_tag))
            found.push_back(&context);
    });
    return found;
}

Context& Context::with_id(ContextId id) {
    Context* context = contexts->find(id);
    if (!context) {
        context = new Context(id);
        contexts->insert(id, context);
    }
    return *context;
}

Context::~Context() {
    contexts->erase(id_);
    queues_by_peer_.for_each([](MatchQueues& queues) {
        if (queues.peer.recent_queues == &queues)
            queues.peer.recent_queues = nullptr;
        --queues.peer.contexts;
        delete &queues;
    });
}

[[gnu::noinline]] MatchQueues& Context::add_queues(ProcessName peer) {
    auto* queues = new MatchQueues(*this, id_, Channel::get().peer(peer));
    queues_by_peer_.insert(peer.bits(), queues);
    ++queues->peer.contexts;
    is_troubled_ |= queues->peer.is_lost();
    return *queues;
}

void Context::add_unexpected(MatchQueues& queues, std::unique_ptr<UnexpectedMessage> unexpected) {
    UnexpectedMessage& queued = *unexpected.release();
    queued.queues = &queues;
    queues.arrived.push(static_cast<SenderEntry&>(queued));
    arrived_.push(static_cast<ContextEntry&>(queued));
}

std::unique_ptr<UnexpectedMessage> Context::take_unexpected(UnexpectedMessage& unexpected) {
    std::exchange(unexpected.queues, nullptr)->arrived.erase(static_cast<SenderEntry&>(unexpected));
    arrived_.erase(static_cast<ContextEntry&>(unexpected));
    return std::unique_ptr<UnexpectedMessage>(&unexpected);
}

void Context::depend_on(const Context& parent) {
    parent_id_ = parent.parent_id_;
    if (parent.needed_)
        needed_ = parent.needed_;
    if (parent.is_revoked_ && mark_revoked())
        missing_ = parent.missing_;
}

void Context::depend_on(const ProcessSet& members) {
    if (!survives_failures())
        return;
    needed_ = &members;
    mark_if_broken(dead_processes());
}

void Context::spread_revocation_among(const ProcessSet& members) {
    audience_ = &members;
    if (is_revoked_)
        pass_revocation_on();
}

void Context::fail_as_revoked() const {
    if (missing_ != ProcessName{})
        fail_for_dead_process(missing_);
    fail(ErrorClass::revoked, "a member has called MPIX_Comm_revoke on the communicator");
}

bool Context::mark_revoked() {
    was_any_revoked = is_troubled_ = true;
    return !std::exchange(is_revoked_, true);
}

bool Context::mark_if_broken(std::span<const ProcessName> some_failures) {
    const std::vector<int> ranks = needed_ && !is_revoked_ ? ranks_among(some_failures, *needed_) : std::vector<int>{};
    if (ranks.empty())
        return false;
    missing_ = (*needed_)[ranks.front()];
    return mark_revoked();
}

void Context::cancel_transfers() {
    Send::cancel_all(id_);
    Receive::cancel_all(posted_for_any_);
    queues_by_peer_.for_each([](MatchQueues& queues) { Receive::cancel_all(queues.posted); });
}

/// To the living members 1, 2, 4 and so on ahead: all hear of it unless that many more die unnoticed.
void Context::pass_revocation_on() const {
    const ProcessSet& members = *audience_;
    const auto ahead = [&](int distance) { return members[(members.own_rank() + distance) % members.size()]; };
    for (int distance = 1; distance < members.size(); distance *= 2) {
        while (distance < members.size() && is_lost(ahead(distance)))
            ++distance;
        if (distance < members.size())
            Channel::get().peer(ahead(distance)).notify({.context = id_, .kind = PacketKind::revoke}, {});
    }
}

void Context::revoke() {
    if (audience_ && !is_revoked_)
        pass_revocation_on();
    // A cancelled transfer may take its context with it, so all of them are held open first.
    std::list<OpenContext> revoked;
    contexts->for_each([&](Context& context) {
        if (context.parent_id_ != id_)
            return;
        context.missing_ = {};
        if (context.mark_revoked() && context.users_ > 0)
            revoked.emplace_back(context.id_);
    });
    for (const OpenContext& context : revoked)
        context->cancel_transfers();
}

void Context::close_queues_to_the_lost() {
    queues_by_peer_.for_each([this](MatchQueues& queues) {
        if (!is_lost(queues.peer.name()))
            return;
        is_troubled_ = true;
        Receive::lose_all(queues);
        std::vector<UnexpectedMessage*> stumps;
        queues.arrived.for_each([&](TagEntry& entry) {
            if (auto& unexpected = static_cast<UnexpectedMessage&>(static_cast<SenderEntry&>(entry));
                unexpected.lacks_data())
                stumps.push_back(&unexpected);
        });
        for (UnexpectedMessage* stump : stumps)
            take_unexpected(*stump);
    });
}

void Context::take_failures(std::span<const ProcessName> fresh) {
    std::vector<Context*> all;
    std::list<OpenContext> held;
    contexts->for_each([&](Context& context) {
        all.push_back(&context);
        if (context.users_ > 0)
            held.emplace_back(context.id_);
    });
    for (Context* context : all) {
        if (context->mark_if_broken(fresh))
            context->cancel_transfers();
        context->close_queues_to_the_lost();
    }
}

OpenContext::~OpenContext() {
    if (--context_.users_ == 0 && context_.arrived_.empty())
        delete &context_;
}

} // namespace tutti::engine
