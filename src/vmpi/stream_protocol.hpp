#pragma once

#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "memory/shared_arena.hpp"
#include "vmpi/stream.hpp"

#include <algorithm>

// The messages between a stream's writer and its reader.
//
//   block -------------------->   into a receive that the credit stood for, so it is never an unexpected message
//   <------------------- credit   when the reader has released a block, unless it has had the end
//   end ---------------------->   with the totals
//   <----------------- farewell   from the reader's progress; nothing follows it, so no message stays unreceived
//
// On one node the two ends share the buffers, which lie in the arena, and a block's message only says where it is.
// The writer allocates them, and the reader gives them back, unless no block has told it of them.
namespace tutti::vmpi {

enum StreamTag : std::uint8_t { block_tag, credit_tag, end_tag, farewell_tag };

struct StreamTotals {
    Count sent = 0;
    Count dropped = 0;
};

struct SharedBlock {
    /// The range of all the buffers, in the arena.
    Count offset = 0;
    Count size = 0;
    /// The block's place in that.
    Count start = 0;
    Count bytes = 0;
};

/// The buffer of one credit, and the two messages that go with it.
struct StreamSlot {
    bool is_idle() const { return send.is_done() && receive.is_done(); }

    std::span<std::byte> buffer;
    SharedBlock shared;
    engine::Send send;
    engine::Receive receive;
};

/// What either end keeps for one other end.
class StreamLink {
public:
    enum class End : bool { writer, reader };

    StreamLink(End end, ProcessName other, const StreamTerms& terms);

    engine::MatchQueues& queues() const { return queues_; }
    ProcessName other() const { return queues_.peer.name(); }
    /// Blocks count from 0, and take the slots in turn.
    StreamSlot& slot_of(Count block) { return slots_[static_cast<std::size_t>(block) % slots_.size()]; }
    const StreamSlot& slot_of(Count block) const { return slots_[static_cast<std::size_t>(block) % slots_.size()]; }
    bool is_shared() const { return is_shared_; }
    Count block_bytes() const { return block_bytes_; }
    /// The message for a block of that many bytes in the slot.
    engine::Payload message_of(StreamSlot& slot, Count bytes) const;
    /// The block whose message the slot has received. Throws if it is larger than the reader's terms allow.
    std::span<const std::byte> block_in(const StreamSlot& slot);
    /// Neither end may use the buffers any more.
    void discard_shared_buffers();
    /// For the end and the farewell.
    StreamSlot& parting() { return parting_; }
    const StreamSlot& parting() const { return parting_; }

    /// Progress finds that out, once it has read all that the other end had sent.
    bool has_other_died() const { return queues_.peer.is_lost(); }
    bool are_sends_done() const {
        return parting_.send.is_done() &&
               std::ranges::all_of(slots_, [](const StreamSlot& slot) { return slot.send.is_done(); });
    }
    /// Cancels the receives. False if the engine still has a transfer, in which case the link must never be freed.
    bool try_retire();

private:
    engine::OpenContext context_;
    engine::MatchQueues& queues_;
    Count block_bytes_;
    bool is_shared_;
    std::unique_ptr<std::byte[]> memory_;
    memory::Mapping shared_memory_;
    Count shared_offset_ = 0;
    std::vector<StreamSlot> slots_;
    StreamSlot parting_;
};

/// Whether a receive that was started has had its message.
inline bool has_message(const engine::Receive& receive) {
    return receive.is_done() && !receive.is_cancelled();
}

} // namespace tutti::vmpi
