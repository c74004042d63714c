#pragma once

#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "vmpi/stream.hpp"

#include <algorithm>

// The messages between a stream's writer and its reader.
//
//   block -------------------->   into a receive that the credit stood for, so never through an unexpected message's
//   copy
//   <------------------- credit   when the reader has released a block, unless it has had the end
//   end ---------------------->   with the totals
//   <----------------- farewell   from the reader's progress; nothing follows it, so no message stays unreceived
namespace tutti::vmpi {

enum StreamTag : std::uint8_t { block_tag, credit_tag, end_tag, farewell_tag };

struct StreamTotals {
    Count sent = 0;
    Count dropped = 0;
};

/// The buffer of one credit, and the two messages that go with it.
struct StreamSlot {
    bool is_idle() const { return send.is_done() && receive.is_done(); }

    std::span<std::byte> buffer;
    engine::Send send;
    engine::Receive receive;
};

/// What either end keeps for one other end.
class StreamLink {
public:
    StreamLink(ProcessName other, const StreamTerms& terms);

    engine::MatchQueues& queues() const { return queues_; }
    ProcessName other() const { return queues_.peer.name(); }
    /// Blocks count from 0, and take the slots in turn.
    StreamSlot& slot_of(Count block) { return slots_[static_cast<std::size_t>(block) % slots_.size()]; }
    const StreamSlot& slot_of(Count block) const { return slots_[static_cast<std::size_t>(block) % slots_.size()]; }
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
    std::unique_ptr<std::byte[]> memory_;
    std::vector<StreamSlot> slots_;
    StreamSlot parting_;
};

/// Whether a receive that was started has had its message.
inline bool has_message(const engine::Receive& receive) {
    return receive.is_done() && !receive.is_cancelled();
}

} // namespace tutti::vmpi
