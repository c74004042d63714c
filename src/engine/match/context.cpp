#include "engine/match/context.hpp"

#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "engine/runtime.hpp"

#include <list>

namespace tutti::engine {
namespace {

void index_by_token(UnexpectedMessage& message) {
    if (message.queues->by_token->find(message.send_token))
        fail(ErrorClass::intern, "rank {} has announced two messages with one token", message.envelope.source.rank);
    message.queues->by_token->insert(message.send_token, &message);
}

} // namespace

std::vector<Context*> contexts_with_unexpected() {
    std::vector<Context*> found;
    current_runtime().for_each_held_channel([&](Channel& channel) {
        channel.contexts().all_.for_each([&](Context& context) {
            if (!channel.contexts().was_any_revoked_ && context.find_unexpected(nullptr, any_tag))
                found.push_back(&context);
        });
    });
    return found;
}

Context& Contexts::with_id(ContextId id) {
    Context* context = all_.find(id);
    if (!context) {
        context = new Context(channel_, id);
        all_.insert(id, context);
    }
    return *context;
}

Context::~Context() {
    channel_.contexts().all_.erase(id_);
    queues_by_peer_.for_each([](MatchQueues& queues) {
        if (queues.peer.recent_queues == &queues)
            queues.peer.recent_queues = nullptr;
        --queues.peer.contexts;
        delete &queues;
    });
}

[[gnu::noinline]] MatchQueues& Context::add_queues(ProcessName peer) {
    auto* queues = new MatchQueues(*this, id_, channel_.peer(peer));
    queues_by_peer_.insert(peer.bits(), queues);
    ++queues->peer.contexts;
    is_troubled_ |= queues->peer.is_lost();
    return *queues;
}

void Context::add_unexpected(MatchQueues& queues, std::unique_ptr<UnexpectedMessage> unexpected) {
    UnexpectedMessage& queued = *unexpected.release();
    queued.queues = &queues;
    if (queues.by_token && queued.send_token) [[unlikely]]
        index_by_token(queued);
    queues.unexpected.push(static_cast<SenderEntry&>(queued));
    unexpected_.push(static_cast<ContextEntry&>(queued));
}

std::unique_ptr<UnexpectedMessage> Context::take_unexpected(UnexpectedMessage& unexpected) {
    unexpected.drop_from_index();
    std::exchange(unexpected.queues, nullptr)->unexpected.erase(static_cast<SenderEntry&>(unexpected));
    unexpected_.erase(static_cast<ContextEntry&>(unexpected));
    return std::unique_ptr<UnexpectedMessage>(&unexpected);
}

UnexpectedMessage* Context::find_by_token(MatchQueues& from, Index send_token) {
    if (!from.by_token) {
        from.by_token = std::make_unique<PointerMap<UnexpectedMessage>>();
        from.unexpected.for_each([](TagEntry& entry) {
            if (auto& message = static_cast<UnexpectedMessage&>(static_cast<SenderEntry&>(entry)); message.send_token)
                index_by_token(message);
        });
    }
    return from.by_token->find(send_token);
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
    channel_.contexts().was_any_revoked_ = is_troubled_ = true;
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
    channel_.rendezvous_sends().cancel_all(id_);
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
            channel_.peer(ahead(distance)).notify({.context = id_, .kind = PacketKind::revoke}, {});
    }
}

void Context::revoke() {
    if (audience_ && !is_revoked_)
        pass_revocation_on();
    // A cancelled transfer may take its context with it, so all of them are held open first.
    std::list<OpenContext> revoked;
    channel_.contexts().all_.for_each([&](Context& context) {
        if (context.parent_id_ != id_)
            return;
        context.missing_ = {};
        if (context.mark_revoked() && context.users_ > 0)
            revoked.emplace_back(context.id_, channel_);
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
        queues.unexpected.for_each([&](TagEntry& entry) {
            if (auto& unexpected = static_cast<UnexpectedMessage&>(static_cast<SenderEntry&>(entry));
                unexpected.lacks_data())
                stumps.push_back(&unexpected);
        });
        for (UnexpectedMessage* stump : stumps)
            take_unexpected(*stump);
    });
}

void Contexts::take_failures(std::span<const ProcessName> fresh) {
    std::vector<Context*> all;
    std::list<OpenContext> held;
    all_.for_each([&](Context& context) {
        all.push_back(&context);
        if (context.users_ > 0)
            held.emplace_back(context.id_, channel_);
    });
    for (Context* context : all) {
        if (context->mark_if_broken(fresh))
            context->cancel_transfers();
        context->close_queues_to_the_lost();
    }
}

OpenContext::OpenContext(ContextId id, Channel& channel) : context_(channel.contexts().with_id(id)) {
    ++context_.users_;
}

OpenContext::~OpenContext() {
    if (--context_.users_ == 0 && context_.unexpected_.empty())
        delete &context_;
}

} // namespace tutti::engine
