#pragma once

#include "engine/match/context.hpp"
#include "engine/progress/activity.hpp"
#include "engine/protocol/selection.hpp"

namespace tutti::engine {

class RendezvousSend;

bool try_send_at_once_by_network(MatchQueues& to, int tag, const Payload& payload, std::uint16_t digest, Haste haste);
bool try_send_at_once_to_self(MatchQueues& to, int tag, const Payload& payload, std::uint16_t digest);

/// The fast path: sends a small message as one packet, with no object to track it. False if that cannot be done now.
[[gnu::always_inline]] inline bool try_send_at_once(MatchQueues& to, int tag, const Payload& payload,
                                                    std::uint16_t digest = 0, Haste haste = Haste::now) {
    Peer& peer = to.peer;
    const Count bytes = payload.size();
    if (!peer.takes_as_one_shm_packet(bytes) || peer.queue().has_any_in_order()) [[unlikely]]
        return peer.is_on_network() ? try_send_at_once_by_network(to, tag, payload, digest, haste)
                                    : peer.is_self() && try_send_at_once_to_self(to, tag, payload, digest);
    const bool is_sent =
        peer.shm()->writer().try_send({to.id, tag, digest, PacketKind::whole}, bytes, PayloadFill{payload, 0});
    peer.counters().messages_sent += is_sent;
    return is_sent;
}

/// A message on its way out. It is done when its buffer may be reused, and may then be started again.
class Send final : public Activity, private Outgoing {
public:
    void start(MatchQueues& to, int tag, const Payload& payload, SendMode mode = SendMode::standard,
               std::uint16_t digest = 0);

    /// Asks the receiver to drop the message, if it is announced and still unmatched. The send finishes either way.
    void cancel();
    /// Also true if the receiver was lost before the message had left.
    bool is_cancelled() const { return cancelled_; }
    /// For a send that outlasts its call: if it is announced, has it go on while the program computes. Other threads
    /// may get in meanwhile.
    void overlap() {
        if (rendezvous_) [[unlikely]]
            overlap_rendezvous();
    }
    const Peer& receiver() const { return *peer_; }

private:
    friend class RendezvousSend;

    bool try_flush(Peer& peer) override;
    void flushed() override { finish(); }
    void dropped() override;
    void overlap_rendezvous();

    Peer* peer_ = nullptr;
    /// The header of the next packet.
    Header next_;
    Payload payload_;
    Count sent_ = 0;
    RendezvousSend* rendezvous_ = nullptr;
    bool cancelled_ = false;
};

} // namespace tutti::engine
