#include "engine/context.hpp"

#include "base/immortal.hpp"
#include "bootstrap/job.hpp"
#include "engine/endpoint.hpp"
#include "engine/losses.hpp"
#include "engine/receive.hpp"
#include "engine/send.hpp"
#include "engine/unreceived.hpp"

#include <list>

namespace tutti::engine {
namespace {

constinit Immortal<PointerMap<Context>> contexts;
/// Messages for a revoked context may come after it has gone, so from then on an unreceived one means nothing.
constinit bool was_any_revoked = false;

} // namespace

ContextId fresh_context_id() {
    static std::uint64_t made = 0;
    return mix(bootstrap::Job::current().self().bits(), ++made);
}

std::vector<Context*> contexts_with_arrivals() {
    std::vector<Context*> found;
    contexts->for_each([&](Context& context) {
        if (!was_any_revoked && context.find_arrival(nullptr, any_tag))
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
    lanes_.for_each([](Lane& lane) {
        if (lane.peer.recent_lane == &lane)
            lane.peer.recent_lane = nullptr;
        --lane.peer.lanes;
        delete &lane;
    });
}

[[gnu::noinline]] Lane& Context::add_lane(ProcessName peer) {
    auto* lane = new Lane(*this, id_, Endpoint::get().peer(peer));
    lanes_.insert(peer.bits(), lane);
    ++lane->peer.lanes;
    is_troubled_ |= lane->peer.is_lost();
    return *lane;
}

void Context::add_arrival(Lane& lane, std::unique_ptr<Arrival> arrival) {
    Arrival& queued = *arrival.release();
    queued.lane = &lane;
    lane.arrived.push(static_cast<LaneEntry&>(queued));
    arrived_.push(static_cast<ContextEntry&>(queued));
}

std::unique_ptr<Arrival> Context::take_arrival(Arrival& arrival) {
    std::exchange(arrival.lane, nullptr)->arrived.erase(static_cast<LaneEntry&>(arrival));
    arrived_.erase(static_cast<ContextEntry&>(arrival));
    return std::unique_ptr<Arrival>(&arrival);
}

void Context::depend_on(const Context& parent) {
    parent_id_ = parent.parent_id_;
    if (parent.needed_)
        needed_ = parent.needed_;
    if (parent.is_revoked_ && mark_revoked())
        missing_ = parent.missing_;
}

void Context::depend_on(const ProcessSet& members) {
    if (!survives_losses())
        return;
    needed_ = &members;
    mark_if_broken(losses());
}

void Context::spread_revocation_among(const ProcessSet& members) {
    audience_ = &members;
    if (is_revoked_)
        pass_revocation_on();
}

void Context::fail_as_revoked() const {
    if (missing_ != ProcessName{})
        fail_for_loss(missing_);
    fail(ErrorClass::revoked, "a member has called MPIX_Comm_revoke on the communicator");
}

bool Context::mark_revoked() {
    was_any_revoked = is_troubled_ = true;
    return !std::exchange(is_revoked_, true);
}

bool Context::mark_if_broken(std::span<const ProcessName> some_losses) {
    const std::vector<int> ranks = needed_ && !is_revoked_ ? ranks_among(some_losses, *needed_) : std::vector<int>{};
    if (ranks.empty())
        return false;
    missing_ = (*needed_)[ranks.front()];
    return mark_revoked();
}

void Context::cancel_transfers() {
    Send::cancel_all(id_);
    Receive::cancel_all(posted_for_any_);
    lanes_.for_each([](Lane& lane) { Receive::cancel_all(lane.posted); });
}

/// To the living members 1, 2, 4 and so on ahead: all hear of it unless that many more die unnoticed.
void Context::pass_revocation_on() const {
    const ProcessSet& members = *audience_;
    const auto ahead = [&](int distance) { return members[(members.own_rank() + distance) % members.size()]; };
    for (int distance = 1; distance < members.size(); distance *= 2) {
        while (distance < members.size() && is_lost(ahead(distance)))
            ++distance;
        if (distance < members.size())
            Endpoint::get().peer(ahead(distance)).notify({.context = id_, .kind = PacketKind::revoke}, {});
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

void Context::close_lanes_to_the_lost() {
    lanes_.for_each([this](Lane& lane) {
        if (!is_lost(lane.peer.name()))
            return;
        is_troubled_ = true;
        Receive::lose_all(lane);
        std::vector<Arrival*> stumps;
        lane.arrived.for_each([&](TagEntry& entry) {
            if (auto& arrival = static_cast<Arrival&>(static_cast<LaneEntry&>(entry)); arrival.lacks_data())
                stumps.push_back(&arrival);
        });
        for (Arrival* stump : stumps)
            take_arrival(*stump);
    });
}

void Context::take_losses(std::span<const ProcessName> fresh) {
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
        context->close_lanes_to_the_lost();
    }
}

OpenContext::~OpenContext() {
    if (--context_.users_ == 0 && context_.arrived_.empty())
        delete &context_;
}

} // namespace tutti::engine
