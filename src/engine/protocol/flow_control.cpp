#include "engine/protocol/flow_control.hpp"

#include "base/settings.hpp"
#include "engine/protocol/prefetch.hpp"
#include "engine/runtime.hpp"
#include "os/system.hpp"

#include <algorithm>
#include <bit>

namespace tutti::engine {
namespace {

constexpr Count first_default_limit = 64 * mib;
/// Any process can spare this, so most never need to ask the system for their memory.
constexpr Count least_default_limit = mib;

bool is_limit_given() {
    return settings().unexpected_limit >= 0;
}

void tell_of_congestion(Peer& peer, bool congested) {
    peer.knows_we_are_congested = congested;
    peer.notify({.tag = congested, .kind = PacketKind::congestion}, {});
}

} // namespace

FlowControl::FlowControl(Channel& channel, std::atomic<bool>& congested) : channel_(channel), congested_(congested) {
    set_congested(settings().unexpected_limit == 0);
}

Count FlowControl::ceiling() const {
    if (is_limit_given())
        return settings().unexpected_limit;
    if (memory_share_ == 0)
        memory_share_ = os::memory_share(channel_.runtime().job().own_share().size());
    return std::max(memory_share_ / 3, least_default_limit);
}

Count FlowControl::share_of(Count bytes) const {
    const ChannelSet open = channel_.runtime().lock().open_channels();
    return open == only_channel(0) ? bytes : bytes / std::popcount(open);
}

Count FlowControl::limit() const {
    if (is_limit_given())
        return share_of(ceiling());
    return held_ <= least_default_limit / 2 ? least_default_limit
                                            : share_of(std::min(first_default_limit << doublings_, ceiling()));
}

void FlowControl::set_congested(bool congested) {
    if (congested != is_congested())
        congested_.store(congested, std::memory_order_relaxed);
    for (; !congested && !told_of_congestion_.empty(); told_of_congestion_.pop_back())
        tell_of_congestion(*told_of_congestion_.back(), false);
}

void FlowControl::account(Peer& sender, Count bytes) {
    held_ += bytes;
    if (doublings_ > 0 && held_ <= share_of(first_default_limit) / 2)
        doublings_ = 0;
    // Senders go back to sending eagerly only at half of the limit.
    set_congested(held_ >= (is_congested() ? limit() / 2 : limit()));
    if (is_congested() && sender.is_on_network() && !sender.knows_we_are_congested) {
        told_of_congestion_.push_back(&sender);
        tell_of_congestion(sender, true);
    }
}

void FlowControl::add_held_back(UnexpectedMessage& message) {
    held_back_.push_back(message);
    if (!std::exchange(is_scheduled_, true))
        schedule_when_ready(*this);
}

void FlowControl::remove_held_back(UnexpectedMessage& message) {
    held_back_.erase(message);
    if (held_back_.empty())
        standstill_.reset();
}

bool FlowControl::can_fetch() const {
    constexpr int most_prefetches = 64;
    return !is_congested() && prefetches < most_prefetches;
}

ChannelSet FlowControl::channels() const {
    return only_channel(channel_.index());
}

void FlowControl::run() {
    while (!held_back_.empty() && can_fetch())
        Prefetch::start(*held_back_.front());
    is_scheduled_ = !held_back_.empty();
    if (is_scheduled_)
        schedule_when_ready(*this);
}

void FlowControl::raise_limit_if_stuck(Idleness idleness) {
    using namespace std::chrono_literals;
    constexpr std::chrono::milliseconds patience_in_a_wait = 200ms;
    // A program that polls may be getting on with other work, and so in time with these messages.
    constexpr std::chrono::milliseconds patience_in_polls = 15s;

    const auto now = std::chrono::steady_clock::now();
    if (!standstill_ || held_ < standstill_->held)
        standstill_ = {now, held_};
    const bool is_prompt = idleness == Idleness::waiting || doublings_ > 0;
    if (now - standstill_->since < (is_prompt ? patience_in_a_wait : patience_in_polls))
        return;
    standstill_.reset();
    while (held_ > limit())
        ++doublings_;
    set_congested(false);
}

std::string FlowControl::hint() const {
    return fmt::format("rank {} holds {} KiB of messages that it has not received, so sends to it wait; receive them "
                       "sooner, or raise TUTTI_UNEXPECTED_LIMIT",
                       channel_.runtime().job().self().rank, held_ / kib);
}

} // namespace tutti::engine
