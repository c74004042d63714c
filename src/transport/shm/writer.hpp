#pragma once

#include "os/cpu/cache.hpp"
#include "transport/shm/reply_slot.hpp"
#include "transport/shm/segment.hpp"
#include "transport/shm/store_tuner.hpp"

#include <bit>
#include <optional>

namespace tutti::transport::shm {

struct RingPolicy {
    /// With so many rings granted at the receiver, a writer stays in the inbox.
    int limit = 0;
    /// Of the data area.
    Count bytes = 256 * kib;
    /// Whether a ring opens with the first packet to another rank of the job, with all the pages in place that a young
    /// ring uses. No later call then pays for those.
    bool opens_early = false;
};

/// How far into a ring's data area a payload may go.
enum class Lap : std::uint8_t { whole, short_only };

/// Sends packets, in order, to one process of this node: through its shared inbox at first, and through a ring of
/// its own once it has proved busy. A ring has one writer, so it needs no atomic read-modify-write.
class Writer {
public:
    /// The largest payload of one packet.
    static constexpr std::size_t max_payload = Mailbox::inbox_data_bytes / 4;

    Writer(ProcessName self, const Address& to, const RingPolicy& rings, ReplySlot::Role role = ReplySlot::Role::none)
        : view_(to.inbox), reply_slot_(role), doorbell_(*to.doorbell), self_(self), arena_(to.arena), rings_(rings),
          inbox_(to.inbox) {}

    Doorbell& doorbell() const { return doorbell_; }
    ReplySlot& reply_slot() { return reply_slot_; }
    /// Whether payloads have lately gone only this way.
    bool is_streaming() const { return reply_slot_.bounce_buffers().are_all_given_up(); }
    /// Wraps round, so it serves only to tell whether anything has been sent since it was last read.
    std::uint64_t packets_sent() const { return inbox_packets_ + written_.slot + reply_slot_.packets_sent(); }

    /// Sends a packet whose payload `fill` writes in place. False if there is no room now. If `fill.source()` gives the
    /// bytes as they lie, the writer may copy them in its own way.
    template <typename Fill>
    [[gnu::always_inline]] bool try_send(Header header, std::size_t bytes, Fill fill, Lap lap = Lap::whole) {
        if (has_ring_ && bytes <= ReplySlot::capacity && reply_slot_.held()) {
            fill(std::span(reply_slot_.held()->payload.data(), bytes));
            seal(reply_slot_.give_up(written_.slot), reply_slot_.lap(), header, bytes);
            return true;
        }
        if (has_ring_ && bytes <= Slot::capacity && written_.slot - released_.slot < Queue::slot_count) [[likely]] {
            const std::uint32_t position = written_.slot++;
            Slot& slot = view_.slot_at(position);
            fill(std::span(slot.payload.data(), bytes));
            seal(slot, Queue::lap_of(position), header, bytes);
            os::claim_line(&view_.slot_at(position + look_ahead));
            return true;
        }
        const Room room = reserve(bytes, lap);
        if (!room.payload)
            return false;
        const std::byte* source = nullptr;
        if constexpr (requires { fill.source(); })
            source = bytes >= StoreTuner::least_bytes && !room.is_bounce_buffer ? fill.source() : nullptr;
        if (source)
            stores_.copy(room.payload, std::span(source, bytes));
        else
            fill(std::span(room.payload, bytes));
        commit(room, header, bytes);
        return true;
    }

    /// Goes back to the inbox, and leaves the ring to its reader to free. False if there is no room now to say so.
    bool try_close_ring();

private:
    /// A store waits until its line has been taken from the reader's cache, and few stores can wait at once. So a
    /// stream of small packets asks for its lines this many slots early.
    static constexpr std::uint32_t look_ahead = 8;

    struct Room {
        std::byte* payload = nullptr;
        Position start;
        /// If so, the bounce buffer's number is in place of the data's position.
        bool is_bounce_buffer = false;
    };

    [[gnu::always_inline]] void seal(Slot& slot, std::uint8_t lap, Header header, std::uint8_t length) {
        slot.tag = header.tag;
        slot.context = header.context;
        // The seal is stored last, with release: a reader that sees this lap's seal sees the whole packet.
        const Slot::Seal sealed{lap, static_cast<std::uint8_t>(header.kind), length, header.digest};
        slot.seal.store(std::bit_cast<std::uint32_t>(sealed), std::memory_order_release);
        doorbell_.ring();
    }

    bool fits_slot(std::size_t bytes) const { return bytes <= (has_ring_ ? Slot::capacity : Slot::inbox_capacity); }
    Room reserve(std::size_t bytes, Lap lap);
    std::uint32_t lap_bytes(Lap lap) const;
    void rewind_if_drained(std::size_t bytes);
    void read_credit();
    Room claim(std::size_t bytes, Lap lap);
    Room claim_bounce_buffer();
    Room claim_guarded(std::size_t bytes);
    /// Where a packet would lie if it came at `start`, and where it would end. Empty if there is no room.
    Room place(Position start, std::size_t bytes, Lap lap, Position& end);
    bool has_room_until(Position end);
    void commit(Room room, Header header, std::size_t bytes);
    void claim_lines_ahead(std::size_t bytes) const;
    bool opens_early() const { return rings_.opens_early && reply_slot_.role() != ReplySlot::Role::none; }
    void ask_for_ring();
    void move_to_ring();

    QueueView view_;
    bool has_ring_ = false;
    Position written_;
    Position released_;
    ReplySlot reply_slot_;
    Doorbell& doorbell_;

    ProcessName self_;
    memory::SharedArena* arena_;
    RingPolicy rings_;
    QueueView inbox_;
    std::uint64_t inbox_packets_ = 0;
    std::uint64_t inbox_bytes_ = 0;
    std::uint64_t ring_bytes_carried_ = 0;
    StoreTuner stores_;
    std::optional<RingOffer> offer_;
    memory::Mapping ring_;
};

} // namespace tutti::transport::shm
