#include "engine/context.hpp"

#include "base/immortal.hpp"
#include "bootstrap/job.hpp"
#include "engine/endpoint.hpp"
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
    parent_id_ = parent.id_;
    is_revoked_ = parent.is_revoked_;
}

void Context::revoke() {
    was_any_revoked = true;
    // A cancelled transfer may take its context with it, so all of them are held open first.
    std::list<OpenContext> revoked;
    contexts->for_each([&](Context& context) {
        if (context.parent_id_ == id_ && !std::exchange(context.is_revoked_, true) && context.users_ > 0)
            revoked.emplace_back(context.id_);
    });
    for (const OpenContext& context : revoked) {
        Send::cancel_all(context->id_);
        Receive::cancel_all(context->posted_for_any_);
        context->lanes_.for_each([](Lane& lane) { Receive::cancel_all(lane.posted); });
    }
}

OpenContext::~OpenContext() {
    if (--context_.users_ == 0 && context_.arrived_.empty())
        delete &context_;
}

} // namespace tutti::engine
