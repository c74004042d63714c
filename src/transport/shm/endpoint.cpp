#include "transport/shm/endpoint.hpp"

#include "base/copy_bytes.hpp"
#include "transport/shm/cross_memory.hpp"

#include <algorithm>
#include <bit>

namespace tutti::transport::shm {
namespace {

/// Two jobs give up their rings unasked when they part, which a reply slot would not survive.
ReplySlot::Role reply_slot_role(ProcessName self, ProcessName other) {
    if (self.job != other.job || self == other)
        return ReplySlot::Role::none;
    return self < other ? ReplySlot::Role::leader : ReplySlot::Role::follower;
}

} // namespace

ShmEndpoint::ShmEndpoint(ProcessName self, ProcessName peer, const Address& address, const RingPolicy& rings)
    : Endpoint(usual_capabilities), writer_(self, address, rings, reply_slot_role(self, peer)), peer_(peer),
      arena_(address.arena) {}

Posted ShmEndpoint::send(Header header, std::span<const std::byte> payload, Haste /*haste*/) {
    const auto fill = [&](std::span<std::byte> out) { std::copy(payload.begin(), payload.end(), out.begin()); };
    return writer_.try_send(header, payload.size(), fill) ? Posted::done : Posted::retry;
}

Posted ShmEndpoint::put(std::span<const std::byte> from, const Registration& /*local*/, RemoteAddress to,
                        Completion& /*completion*/) {
    if (!is_in_arena(to))
        return outcome_of(try_write(doorbell(), peer_, to.address, from));
    std::byte* const view = view_of(to, from.size());
    if (view)
        move_bytes(view, from.data(), from.size());
    return view ? Posted::done : Posted::unsupported;
}

Posted ShmEndpoint::get(std::span<std::byte> to, const Registration& /*local*/, RemoteAddress from,
                        Completion& /*completion*/) {
    if (!is_in_arena(from))
        return outcome_of(try_read(doorbell(), peer_, from.address, to));
    const std::byte* const view = view_of(from, to.size());
    if (view)
        move_bytes(to.data(), view, to.size());
    return view ? Posted::done : Posted::unsupported;
}

std::byte* ShmEndpoint::view_of(const RemoteAddress& remote, std::size_t bytes) try {
    constexpr std::size_t most_views = 32;
    const auto [offset, size] = remote.keys;
    const std::uint64_t start = remote.address & ~in_arena;
    if (!arena_ || start > size || bytes > size - start)
        return nullptr;
    auto view = views_.find(remote.keys);
    if (view == views_.end()) {
        if (views_.size() == most_views)
            views_.clear();
        view = views_.emplace(remote.keys, arena_->map(static_cast<Count>(offset), static_cast<Count>(size))).first;
    }
    return view->second.data() + start;
} catch (const Error&) {
    return nullptr;
}

Posted ShmEndpoint::outcome_of(bool has_copied) {
    static constexpr Capabilities packets_alone{.largest_packet = Writer::max_payload};
    if (!has_copied)
        capabilities_ = &packets_alone;
    return has_copied ? Posted::done : Posted::unsupported;
}

void ShmEndpoint::open_ring(const RingOffer& offer, memory::SharedArena& arena) {
    if (offer.data_bytes > UINT32_MAX || offer.data_bytes <= 0 || !std::has_single_bit<std::uint64_t>(offer.data_bytes))
        fail(ErrorClass::intern, "rank {} has offered a ring of {} bytes", peer_.rank, offer.data_bytes);
    ring_memory_ = arena.map(offer.offset, offer.bytes());
    offer.populate(ring_memory_);
    const QueueView view = offer.view(ring_memory_.data());
    ring_ = Reader(view, &doorbell(), writer_.reply_slot());
    writer_.reply_slot().note_read_ring(view);
    ring_offset_ = offer.offset;
    traffic_at_last_look_ = UINT64_MAX;
}

void ShmEndpoint::free_ring(memory::SharedArena& arena, bool may_still_be_written) {
    if (may_still_be_written)
        arena.release_pages(ring_offset_, ring_memory_.size());
    else
        arena.discard(ring_offset_, ring_memory_.size());
    writer_.reply_slot().note_read_ring_closed();
    ring_ = {};
    ring_memory_ = {};
}

void ShmEndpoint::recall_ring_if_idle() {
    // The two take turns in the reply slot, so this side's count stands for the other's.
    const std::uint64_t traffic = ring_.slots_read() + writer_.reply_slot().packets_sent();
    if (std::exchange(traffic_at_last_look_, traffic) == traffic &&
        send({.kind = PacketKind::ring_recalled}, {}, Haste::now) == Posted::done)
        writer_.reply_slot().note_read_ring_recalled();
}

} // namespace tutti::transport::shm
