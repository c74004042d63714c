#include "transport/shm/writer.hpp"

#include "os/cpu/numa.hpp"

namespace tutti::transport::shm {
namespace {

constexpr std::uint64_t packets_before_ring = 32;
/// An inbox never rewinds, so each further page of payload would cost a fault on both sides.
constexpr std::uint64_t bytes_before_ring = 8 * kib;
/// A writer that was refused asks again, as an idle one may have given its ring back.
constexpr std::uint64_t packets_between_requests = 1024;
/// A new page costs as much as filling some twenty old ones, so a lap grows by one for each so many that were filled.
constexpr std::uint64_t pages_per_new_page = 128;
/// A longer payload is copied by instructions that ask for their own lines in time.
constexpr std::size_t longest_claimed_ahead = 512;
constexpr int tries_for_turn = 64;
/// More senders than this push each other's lines out of the reader's cache, so their rings can be small.
constexpr int full_rings = 4;

} // namespace

Writer::Room Writer::reserve(std::size_t bytes, Lap lap) {
    if (offer_) [[unlikely]]
        move_to_ring();
    if (has_ring_ && !fits_slot(bytes) && reply_slot_.bounce_buffers().has_one_for(bytes))
        return claim_bounce_buffer();
    if (has_ring_ && !fits_slot(bytes))
        rewind_if_drained(bytes);
    return view_.is_guarded ? claim_guarded(bytes) : claim(bytes, lap);
}

std::uint32_t Writer::lap_bytes(Lap lap) const {
    const std::uint64_t earned = lap == Lap::whole ? ring_bytes_carried_ / pages_per_new_page : 0;
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(RingOffer::short_lap + earned, view_.data_bytes));
}

/// So a ring touches more memory only under a backlog. A look at the credit costs a cache miss, so it is taken only
/// after a reply, and where the memory in use would double.
void Writer::rewind_if_drained(std::size_t bytes) {
    const std::uint32_t offset = written_.data & (view_.data_bytes - 1);
    if (offset < RingOffer::least_lap || (!reply_slot_.held() && offset + bytes < std::bit_ceil(offset + 1)))
        return;
    read_credit();
    if (released_.data == written_.data)
        released_.data = written_.data += view_.data_bytes - offset;
}

void Writer::read_credit() {
    const Position released = view_.queue->released.load(std::memory_order_acquire);
    // The reader learns of a rewind only from the next payload.
    const bool is_behind = has_ring_ && static_cast<std::int32_t>(released.data - released_.data) < 0;
    released_ = {released.slot, is_behind ? released_.data : released.data};
}

Writer::Room Writer::claim_bounce_buffer() {
    if (!has_room_until({written_.slot + 1, written_.data}))
        return {};
    const std::uint32_t buffer = reply_slot_.bounce_buffers().give_up();
    return {reply_slot_.bounce_buffers().at(buffer), {written_.slot++, buffer}, true};
}

/// The slot is marked while it is still free, so a claim never shows without its writer's name.
Writer::Room Writer::claim_guarded(std::size_t bytes) {
    Queue& queue = *view_.queue;
    for (int tries = 0;; ++tries) {
        if (std::uint64_t free = 0; queue.claimer.compare_exchange_strong(free, self_.bits()))
            break;
        if (tries == tries_for_turn)
            return {};
    }
    const Position start = queue.claimed.load(std::memory_order_relaxed);
    Position end;
    const Room room = place(start, bytes, Lap::whole, end);
    if (room.payload) {
        std::memcpy(view_.slot_at(start.slot).payload.data() + Slot::inbox_capacity, &self_, sizeof self_);
        queue.data_ends[start.slot % Queue::slot_count] = end.data;
        queue.claimed.store(end, std::memory_order_release);
    }
    queue.claimer.store(0, std::memory_order_release);
    return room;
}

Writer::Room Writer::claim(std::size_t bytes, Lap lap) {
    std::atomic<Position>& claimed = view_.queue->claimed;
    Position start = has_ring_ ? written_ : claimed.load(std::memory_order_relaxed);
    for (Position end;;) {
        const Room room = place(start, bytes, lap, end);
        if (!room.payload)
            return {};
        if (has_ring_)
            written_ = end;
        else if (!claimed.compare_exchange_weak(start, end, std::memory_order_relaxed))
            continue;
        return room;
    }
}

inline Writer::Room Writer::place(Position start, std::size_t bytes, Lap lap, Position& end) {
    const auto length = static_cast<std::uint32_t>(fits_slot(bytes) ? 0 : round_up(bytes, cache_line));
    // A payload is never split: one that would wrap skips to the start of the data area.
    const std::uint32_t offset = start.data & (view_.data_bytes - 1);
    const bool wraps = length > 0 && offset + length > lap_bytes(lap);
    const std::uint32_t data = start.data + (wraps ? view_.data_bytes - offset : 0);
    end = {start.slot + 1, data + length};
    if (!has_room_until(end))
        return {};
    return {length ? view_.data_at(data) : view_.slot_at(start.slot).payload.data(), {start.slot, data}};
}

bool Writer::has_room_until(Position end) {
    const auto fits = [&] {
        return end.slot - released_.slot <= Queue::slot_count && end.data - released_.data <= view_.data_bytes;
    };
    // Other writers may have taken an inbox round any number of times, so a copy of its credit means nothing.
    if (has_ring_ && fits())
        return true;
    read_credit();
    return fits();
}

void Writer::commit(Room room, Header header, std::size_t bytes) {
    // The reply slot can point to the payload as well as the slot that was claimed, which then stays free.
    const bool uses_reply_slot = has_ring_ && !fits_slot(bytes) && reply_slot_.held();
    Slot& slot = uses_reply_slot ? reply_slot_.give_up(--written_.slot) : view_.slot_at(room.start.slot);
    std::byte* in_slot = slot.payload.data();
    if (!fits_slot(bytes)) {
        const Slot::Extent extent{room.start.data, static_cast<std::uint32_t>(bytes)};
        std::memcpy(in_slot, &extent, sizeof extent);
    }
    if (!has_ring_ && !view_.is_guarded)
        std::memcpy(in_slot + Slot::inbox_capacity, &self_, sizeof self_);
    const std::uint8_t elsewhere = room.is_bounce_buffer ? Slot::in_bounce_buffer : Slot::in_data_area;
    seal(slot, uses_reply_slot ? reply_slot_.lap() : Queue::lap_of(room.start.slot), header,
         fits_slot(bytes) ? bytes : elsewhere);
    if (has_ring_) {
        ring_bytes_carried_ += bytes;
        if (bytes <= longest_claimed_ahead && !room.is_bounce_buffer && !uses_reply_slot)
            claim_lines_ahead(bytes);
        return;
    }
    const bool had_few_bytes = std::exchange(inbox_bytes_, inbox_bytes_ + bytes) < bytes_before_ring;
    const bool is_busy = ++inbox_packets_ % packets_between_requests == packets_before_ring ||
                         (inbox_packets_ == 1 && opens_early()) || (had_few_bytes && inbox_bytes_ >= bytes_before_ring);
    if (is_busy && !offer_)
        ask_for_ring();
}

void Writer::claim_lines_ahead(std::size_t bytes) const {
    os::claim_line(&view_.slot_at(written_.slot - 1 + look_ahead));
    const auto length = static_cast<std::uint32_t>(round_up(bytes, cache_line));
    for (std::uint32_t at = 0; at < length; at += cache_line)
        os::claim_line(view_.data_at(written_.data + (look_ahead - 1) * length + at));
}

void Writer::ask_for_ring() {
    // A reader that has not started yet has not said where its rings belong.
    if (doorbell_.home == 0 && os::current_numa_domain() != os::no_numa_domain)
        return;
    if (const int earlier = doorbell_.rings_granted.fetch_add(1); earlier < rings_.limit) {
        try {
            RingOffer offer{0, earlier < full_rings ? rings_.bytes : std::max<Count>(rings_.bytes / 8, 2 * max_payload),
                            opens_early(), reply_slot_.role() == ReplySlot::Role::follower};
            offer.offset = arena_->allocate(offer.bytes());
            ring_ = arena_->map(offer.offset, offer.bytes());
            os::prefer_numa_domain(std::span(ring_.data(), offer.bytes()), doorbell_.home - 1);
            offer.populate(ring_);
            offer_ = offer;
            return;
        } catch (const Error&) {
            // A ring only saves time: short of memory or mappings, the inbox serves.
        }
    }
    doorbell_.rings_granted.fetch_sub(1);
}

/// The offer is the last packet in the inbox, and the receiver reads the ring only after it, so the order holds.
void Writer::move_to_ring() {
    const Room room = view_.is_guarded ? claim_guarded(sizeof(RingOffer)) : claim(sizeof(RingOffer), Lap::whole);
    if (!room.payload)
        return;
    std::memcpy(room.payload, &*offer_, sizeof(RingOffer));
    commit(room, {.kind = PacketKind::ring_opened}, sizeof(RingOffer));
    view_ = offer_->view(ring_.data());
    reply_slot_.note_written_ring(view_);
    released_ = {};
    has_ring_ = true;
    offer_.reset();
}

/// The news goes through the inbox, so that no later packet there can overtake it.
bool Writer::try_close_ring() {
    if (offer_) {
        arena_->discard(offer_->offset, offer_->bytes());
        doorbell_.rings_granted.fetch_sub(1);
        offer_.reset();
    } else if (has_ring_) {
        Writer by_inbox(self_, {arena_, &doorbell_, inbox_}, {});
        if (!by_inbox.try_send({.kind = PacketKind::ring_closed}, 0, [](std::span<std::byte>) {}))
            return false;
    }
    view_ = inbox_;
    reply_slot_.note_written_ring_closed();
    has_ring_ = false;
    written_ = {};
    inbox_packets_ = inbox_bytes_ = ring_bytes_carried_ = 0;
    ring_ = {};
    return true;
}

} // namespace tutti::transport::shm
