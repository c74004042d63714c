#include "engine/arrival.hpp"

#include "base/copy_bytes.hpp"
#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "engine/counters.hpp"
#include "engine/endpoint.hpp"

namespace tutti::engine {
namespace {

/// Even an empty message counts, so that a flood of them ends too.
constexpr Count least_cost = 16;

Count held_bytes = 0;
constinit Immortal<std::vector<Peer*>> told_of_congestion;

void tell_of_congestion(Peer& peer, bool is_congested) {
    peer.knows_we_are_congested = is_congested;
    peer.notify({.tag = is_congested, .kind = PacketKind::congestion}, {});
}

/// Past the limit senders announce their messages and wait; they go back to sending eagerly at half of it.
void account_for(Peer& sender, Count bytes) {
    held_bytes += bytes;
    std::atomic<bool>& congested = Endpoint::get().doorbell().congested;
    const bool was_congested = congested.load(std::memory_order_relaxed);
    const Count limit = settings().unexpected_limit;
    const bool is_congested = held_bytes > (was_congested ? limit / 2 : limit);
    if (is_congested != was_congested)
        congested.store(is_congested, std::memory_order_relaxed);
    if (is_congested && sender.is_on_network() && !sender.knows_we_are_congested) {
        told_of_congestion->push_back(&sender);
        tell_of_congestion(sender, true);
    }
    for (; !is_congested && !told_of_congestion->empty(); told_of_congestion->pop_back())
        tell_of_congestion(*told_of_congestion->back(), false);
}

} // namespace

Arrival::Arrival(Peer& from, const Envelope& envelope, const Notice& notice)
    : from(from), envelope(envelope), send_token(notice.send_token), address(notice.address) {
    ++counters.messages_unexpected;
    LaneEntry::tag = ContextEntry::tag = envelope.tag;
    if (send_token)
        return;
    if (std::cmp_greater(envelope.bytes, small_.size()))
        large_ = std::make_unique_for_overwrite<std::byte[]>(envelope.bytes);
    data_ = large_ ? large_.get() : small_.data();
    account_for(from, least_cost + envelope.bytes);
}

Arrival::~Arrival() {
    if (from.filling_arrival == this)
        from.filling_arrival = nullptr;
    if (!send_token)
        account_for(from, -least_cost - envelope.bytes);
}

void Arrival::append(std::span<const std::byte> piece) {
    if (std::cmp_greater(piece.size(), envelope.bytes - arrived_))
        fail(ErrorClass::intern, "rank {} sent more than the {} bytes that it said", envelope.source.rank,
             envelope.bytes);
    copy_bytes(data_ + arrived_, piece.data(), piece.size());
    arrived_ += std::ssize(piece);
}

void Arrival::forget_sender(Peer& sender) {
    std::erase(*told_of_congestion, &sender);
}

Count Arrival::total_held() {
    return held_bytes;
}

} // namespace tutti::engine
