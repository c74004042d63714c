#pragma once

#include "transport/shm/layout.hpp"

#include <bit>
#include <optional>

namespace tutti::transport::shm {

/// The reading end of an inbox or a ring.
class Reader {
public:
    Reader() = default;
    /// `writer` is woken when room comes free. An inbox has none: its writers look again after a short sleep.
    explicit Reader(QueueView view, Doorbell* writer = nullptr) : view_(view), writer_(writer) {}

    bool is_open() const { return view_.queue != nullptr; }
    bool has_packet() const { return seal().lap == Queue::lap_of(next_); }

    /// The oldest packet, which must exist.
    [[gnu::always_inline]] Packet front() const {
        const Slot& slot = view_.slot_at(next_);
        const Slot::Seal sealed = seal();
        const Header header{slot.context, slot.tag, sealed.digest, static_cast<PacketKind>(sealed.kind)};
        if (sealed.length != Slot::in_data_area)
            return {header, {slot.payload.data(), sealed.length}};
        const Slot::Extent lies = extent();
        return {header, {view_.data_at(lies.position), lies.length}};
    }

    /// Who wrote the oldest packet of an inbox.
    ProcessName front_sender() const {
        ProcessName sender;
        std::memcpy(&sender, view_.slot_at(next_).payload.data() + Slot::inbox_capacity, sizeof sender);
        return sender;
    }

    /// Unlike !has_packet(), this also sees packets behind a slot that its writer has claimed and not yet sealed.
    bool is_inbox_drained() const { return view_.queue->claimed.load(std::memory_order_acquire).slot == next_; }

    // For a guarded inbox.

    std::uint32_t claimed() const { return view_.queue->claimed.load(std::memory_order_acquire).slot; }
    bool has_passed(std::uint32_t slot) const { return static_cast<std::int32_t>(next_ - slot) >= 0; }
    /// Who has claimed the oldest slot, if that is not sealed yet.
    std::optional<ProcessName> unsealed_writer() const {
        return is_inbox_drained() || has_packet() ? std::nullopt : std::optional(front_sender());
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

    [[gnu::always_inline]] void pop() {
        const bool frees_data = seal().length == Slot::in_data_area;
        if (frees_data) {
            const Slot::Extent lies = extent();
            data_released_ = lies.position + round_up(lies.length, cache_line);
        }
        if (++next_ % credit_batch == 0 || frees_data) {
            // Release: the reads of the freed slots and data come before a writer's reuse of them.
            view_.queue->released.store({next_, data_released_}, std::memory_order_release);
            if (writer_)
                writer_->ring();
        }
    }

private:
    /// Slots go back in batches, or a writer that polls a full queue would take the line away after each.
    static constexpr std::uint32_t credit_batch = Queue::slot_count / 8;

    Slot::Seal seal() const {
        return std::bit_cast<Slot::Seal>(view_.slot_at(next_).seal.load(std::memory_order_acquire));
    }

    Slot::Extent extent() const {
        Slot::Extent lies{};
        std::memcpy(&lies, view_.slot_at(next_).payload.data(), sizeof lies);
        return lies;
    }

    QueueView view_;
    std::uint32_t next_ = 0;
    std::uint32_t data_released_ = 0;
    Doorbell* writer_ = nullptr;
};

} // namespace tutti::transport::shm
