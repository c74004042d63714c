#include "engine/protocol/flow_control.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "engine/channel.hpp"
#include "engine/progress/progress.hpp"
#include "engine/protocol/prefetch.hpp"
#include "os/system.hpp"
#include "runtime/job.hpp"

#include <algorithm>

namespace tutti::engine::flow_control {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Count first_default_limit = 64 * mib;
/// Any process can spare this, so most never need to ask the system for their memory.
constexpr Count least_default_limit = mib;
constexpr Clock::duration patience_in_a_wait = 200ms;
/// A program that polls may be getting on with other work, and so in time with these messages.
constexpr Clock::duration patience_in_polls = 15s;
constexpr int most_prefetches = 64;

constinit Count held = 0;
constinit int doublings = 0;
constinit Immortal<std::vector<Peer*>> told_of_congestion;
constinit IntrusiveList<UnexpectedMessage, &UnexpectedMessage::held_back_link> held_back;

/// Since when the process has been idle without getting below that many bytes.
struct Standstill {
    Clock::time_point since;
    Count held;
};
constinit std::optional<Standstill> standstill;

bool is_limit_given() {
    return settings().unexpected_limit >= 0;
}

Count ceiling() {
    if (is_limit_given())
        return settings().unexpected_limit;
    static const Count share = os::memory_share(runtime::Job::current().own_share().size());
    return std::max(share / 3, least_default_limit);
}

Count limit() {
    if (is_limit_given())
        return ceiling();
    return held <= least_default_limit / 2 ? least_default_limit
                                           : std::min(first_default_limit << doublings, ceiling());
}

bool is_congested() {
    return Channel::get().doorbell().congested.load(std::memory_order_relaxed);
}

void tell_of_congestion(Peer& peer, bool congested) {
    peer.knows_we_are_congested = congested;
    peer.notify({.tag = congested, .kind = PacketKind::congestion}, {});
}

void set_congested(bool congested) {
    if (congested != is_congested())
        Channel::get().doorbell().congested.store(congested, std::memory_order_relaxed);
    for (; !congested && !told_of_congestion->empty(); told_of_congestion->pop_back())
        tell_of_congestion(*told_of_congestion->back(), false);
}

/// Fetches the messages that were held back, once there is room.
class Fetching final : public DeferredTask {
public:
    bool is_announced() const override { return true; }
    bool is_ready() override { return held_back.empty() || can_fetch(); }

    void run() override {
        while (!held_back.empty() && can_fetch())
            Prefetch::start(*held_back.front());
        is_scheduled = !held_back.empty();
        if (is_scheduled)
            schedule(*this);
    }

    bool is_scheduled = false;

private:
    static bool can_fetch() { return !is_congested() && Prefetch::count() < most_prefetches; }
};

constinit Fetching fetching;

} // namespace

void account(Peer& sender, Count bytes) {
    held += bytes;
    if (held <= first_default_limit / 2)
        doublings = 0;
    // Senders go back to sending eagerly only at half of the limit.
    set_congested(held > (is_congested() ? limit() / 2 : limit()));
    if (is_congested() && sender.is_on_network() && !sender.knows_we_are_congested) {
        told_of_congestion->push_back(&sender);
        tell_of_congestion(sender, true);
    }
}

Count held_bytes() {
    return held;
}

void forget_sender(Peer& sender) {
    std::erase(*told_of_congestion, &sender);
}

void add_held_back(UnexpectedMessage& unexpected) {
    held_back.push_back(unexpected);
    if (!std::exchange(fetching.is_scheduled, true))
        schedule(fetching);
}

void remove_held_back(UnexpectedMessage& unexpected) {
    held_back.erase(unexpected);
    if (held_back.empty())
        standstill.reset();
}

bool holds_senders_back() {
    return !held_back.empty();
}

bool may_raise_limit() {
    return holds_senders_back() && held <= ceiling();
}

void note_idleness(Idleness idleness) {
    if (!may_raise_limit())
        return;
    const Clock::time_point now = Clock::now();
    if (!standstill || held < standstill->held)
        standstill = {now, held};
    const bool is_prompt = idleness == Idleness::waiting || doublings > 0;
    if (now - standstill->since < (is_prompt ? patience_in_a_wait : patience_in_polls))
        return;
    standstill.reset();
    while (held > limit())
        ++doublings;
    set_congested(false);
}

std::string hint() {
    return fmt::format("rank {} holds {} KiB of messages that it has not received, so sends to it wait; receive them "
                       "sooner, or raise TUTTI_UNEXPECTED_LIMIT",
                       runtime::Job::current().self().rank, held / kib);
}

} // namespace tutti::engine::flow_control
