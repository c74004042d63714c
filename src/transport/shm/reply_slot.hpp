#pragma once

#include "transport/shm/bounce_buffers.hpp"

namespace tutti::transport::shm {

/// One slot that carries packets both ways between two processes that have rings: whoever read it last may write it
/// next. A reply so goes in the line that the request has just brought, whereas a slot of the ring would first have to
/// be fetched from the reader that watches it. Anything else goes by the rings.
///
/// The slot's last bytes say which slot of its writer's ring comes after it, which keeps the packets in order.
class ReplySlot {
public:
    static constexpr std::size_t capacity = Slot::capacity - sizeof(std::uint32_t);

    /// The slot lies in the ring that the follower writes, and the leader has the first turn.
    enum class Role : std::uint8_t { leader, follower, none };

    constexpr explicit ReplySlot(Role role) : role_(role) {}

    Role role() const { return role_; }

    void note_written_ring(const QueueView& ring) {
        if (role_ != Role::follower)
            return;
        watched_ = &ring.queue->reply_slot;
        bounce_buffers_ = {ring.data + ring.data_bytes, true};
    }
    void note_read_ring(const QueueView& ring) {
        if (role_ != Role::leader)
            return;
        held_ = &ring.queue->reply_slot;
        bounce_buffers_ = {ring.data + ring.data_bytes, false};
    }
    /// Follows the packet that recalls it. The follower closes the ring on reading that, so no more may be written
    /// there.
    void note_read_ring_recalled() {
        if (role_ != Role::leader)
            return;
        held_ = nullptr;
        is_recalled_ = true;
        bounce_buffers_.retire();
    }
    void note_written_ring_closed() {
        if (role_ == Role::follower)
            *this = ReplySlot(role_);
    }
    void note_read_ring_closed() {
        if (role_ == Role::leader)
            *this = ReplySlot(role_);
    }

    /// They lie in the same ring, and last as long.
    BounceBuffers& bounce_buffers() { return bounce_buffers_; }
    const BounceBuffers& bounce_buffers() const { return bounce_buffers_; }

    /// Null unless it is this process's turn.
    Slot* held() const { return held_; }
    /// Precedes the seal, which must have lap().
    Slot& give_up(std::uint32_t next_in_ring) {
        std::memcpy(held_->payload.data() + capacity, &next_in_ring, sizeof next_in_ring);
        ++packets_sent_;
        return *(watched_ = std::exchange(held_, nullptr));
    }
    std::uint8_t lap() const { return role_ == Role::leader; }
    std::uint64_t packets_sent() const { return packets_sent_; }

    /// The slot, if it holds the packet that comes before `next_in_ring`.
    [[gnu::always_inline]] const Slot* arrival(std::uint32_t next_in_ring) const {
        if (!watched_ || watched_->read_seal().lap == lap())
            return nullptr;
        std::uint32_t position = 0;
        std::memcpy(&position, watched_->payload.data() + capacity, sizeof position);
        return position == next_in_ring ? watched_ : nullptr;
    }
    /// True if `slot` is the reply slot, whose packet has then been read.
    bool take(const Slot& slot) {
        if (&slot != watched_)
            return false;
        held_ = is_recalled_ ? nullptr : watched_;
        watched_ = nullptr;
        return true;
    }

private:
    Slot* held_ = nullptr;
    Slot* watched_ = nullptr;
    std::uint64_t packets_sent_ = 0;
    Role role_;
    bool is_recalled_ = false;
    BounceBuffers bounce_buffers_;
};

} // namespace tutti::transport::shm
