#pragma once

#include "transport/shm/reply_slot.hpp"

#include <bit>
#include <optional>

namespace tutti::transport::shm {

/// The reading end of an inbox or a ring.
class Reader {
public:
    Reader() = default;
    /// `writer` is woken when room comes free. An inbox has none: its writers look again after a short sleep.
    explicit Reader(QueueView view, Doorbell* writer = nullptr, ReplySlot& reply_slot = no_reply_slot)
        : view_(view), reply_slot_(&reply_slot), writer_(writer) {}

    bool is_open() const { return view_.queue != nullptr; }

    std::uint32_t slots_read() const { return next_; }

    /// The slot of the oldest packet, or null.
    [[gnu::always_inline]] const Slot* peek() const {
        // The ring is read first: whoever sees a packet there also sees one that the reply slot took before it.
        const Slot& slot = view_.slot_at(next_);
        const bool is_sealed = slot.read_seal().lap == Queue::lap_of(next_);
        const Slot* reply = reply_slot_->arrival(next_);
        return reply ? reply : is_sealed ? &slot : nullptr;
    }

    [[gnu::always_inline]] Packet packet_in(const Slot& slot) const {
        const Slot::Seal sealed = slot.read_seal();
        const Header header{slot.context, slot.tag, sealed.digest, static_cast<PacketKind>(sealed.kind)};
        if (sealed.length <= Slot::capacity)
            return {header, {slot.payload.data(), sealed.length}};
        const Slot::Extent lies = slot.extent();
        const bool is_bounced = sealed.length == Slot::in_bounce_buffer;
        return {
            header,
            {is_bounced ? reply_slot_->bounce_buffers().at(lies.position) : view_.data_at(lies.position), lies.length}};
    }

    /// Frees the slot that peek() gave.
    [[gnu::always_inline]] void pop(const Slot& slot) {
        const std::uint8_t length = slot.read_seal().length;
        const bool frees_data = length == Slot::in_data_area;
        if (frees_data) {
            const Slot::Extent lies = slot.extent();
            data_released_ = lies.position + round_up(lies.length, cache_line);
        } else if (length == Slot::in_bounce_buffer) {
            reply_slot_->bounce_buffers().keep(slot.extent().position);
        }
        if ((!reply_slot_->take(slot) && ++next_ % credit_batch == 0) || frees_data) {
            // Release: the reads of the freed slots and data come before a writer's reuse of them.
            view_.queue->released.store({next_, data_released_}, std::memory_order_release);
            if (writer_)
                writer_->ring();
        }
    }

    /// Who wrote the oldest packet of an inbox.
    ProcessName front_sender() const {
        ProcessName sender;
        std::memcpy(&sender, view_.slot_at(next_).payload.data() + Slot::inbox_capacity, sizeof sender);
        return sender;
    }

    /// Unlike !peek(), this also sees packets behind a slot that its writer has claimed and not yet sealed.
    bool is_inbox_drained() const { return view_.queue->claimed.load(std::memory_order_acquire).slot == next_; }

    // For a guarded inbox.

    std::uint32_t claimed() const { return view_.queue->claimed.load(std::memory_order_acquire).slot; }
    bool has_passed(std::uint32_t slot) const { return static_cast<std::int32_t>(next_ - slot) >= 0; }
    /// Who has claimed the oldest slot, if that is not sealed yet.
    std::optional<ProcessName> unsealed_writer() const {
        return is_inbox_drained() || peek() ? std::nullopt : std::optional(front_sender());
    }
    /// Passes that slot, whose writer is dead. It is sealed in the writer's place, or it would seem so on the next lap.
    void skip_unsealed() {
        const Slot::Seal sealed{Queue::lap_of(next_), 0, 0, 0};
        view_.slot_at(next_).seal.store(std::bit_cast<std::uint32_t>(sealed), std::memory_order_relaxed);
        data_released_ = view_.queue->data_ends[next_ % Queue::slot_count];
        view_.queue->released.store({++next_, data_released_}, std::memory_order_release);
    }
    /// Whose turn it is to claim, if anyone's.
    std::optional<ProcessName> claimer() const {
        const std::uint64_t bits = view_.queue->claimer.load();
        const ProcessName name{static_cast<JobId>(bits >> 32), static_cast<std::int32_t>(bits)};
        return bits == 0 ? std::nullopt : std::optional(name);
    }
    /// Ends the turn of a dead writer. Its claim was one store, so it is either whole or not there.
    void evict_claimer() const { view_.queue->claimer = 0; }

private:
    /// Slots go back in batches, or a writer that polls a full queue would take the line away after each.
    static constexpr std::uint32_t credit_batch = Queue::slot_count / 8;

    static constinit inline ReplySlot no_reply_slot{ReplySlot::Role::none};

    QueueView view_;
    std::uint32_t next_ = 0;
    std::uint32_t data_released_ = 0;
    ReplySlot* reply_slot_ = &no_reply_slot;
    Doorbell* writer_ = nullptr;
};

} // namespace tutti::transport::shm
