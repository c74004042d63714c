#pragma once

#include "engine/match/context.hpp"
#include "engine/peer.hpp"
#include "engine/progress/activity.hpp"
#include "engine/protocol/payload.hpp"

namespace tutti::engine {

/// The fast path: sends a small message as one packet, with no object to track it. False if that cannot be done now.
[[gnu::always_inline]] inline bool try_send_at_once(MatchQueues& to, int tag, const Payload& payload,
                                                    std::uint16_t digest = 0, Haste haste = Haste::now) {
    Peer& peer = to.peer;
    const Count bytes = payload.size();
    if (!peer.takes_as_one_packet(bytes) || !peer.is_in_order_queue_empty()) [[unlikely]]
        return false;
    const Header header{to.id, tag, digest, PacketKind::whole};
    const auto fill = [&](std::span<std::byte> out) __attribute__((always_inline)) {
        payload.export_to(0, out);
    };
    const bool is_sent = peer.is_on_network() ? peer.try_send_by_link(header, payload, 0, bytes, haste)
                                              : peer.writer().try_send(header, bytes, fill);
    peer.counters().messages_sent += is_sent;
    return is_sent;
}

enum class SendMode : std::uint8_t {
    standard,
    synchronous, ///< done only once a receive has matched
};

/// A message on its way out. It is done when its buffer may be reused, and may then be started again.
class Send final : public Activity, private Outgoing {
public:
    void start(MatchQueues& to, int tag, const Payload& payload, SendMode mode = SendMode::standard,
               std::uint16_t digest = 0);

    /// Asks the receiver to drop the message, if it is announced and still unmatched. The send finishes either way.
    void cancel();
    static void cancel_all(Channel& channel, ContextId context);
    /// Also true if the receiver was lost before the message had left.
    bool is_cancelled() const { return cancelled_; }
    const Peer& receiver() const { return *peer_; }
    static void lose_all(const Peer& to);

    /// Whether any send has announced its message and had no answer.
    static bool is_any_awaiting_cts();

    /// Copies a message that this process announced to itself straight into `to`, as far as it fits.
    static void hand_over(Channel& channel, Index token, const Payload& to);
    static void on_cts(Channel& channel, const Notice& notice);
    static void on_invite(Peer& by, const Notice& notice);
    static void on_pulled(Peer& by, const Notice& notice);
    static void on_withdrawn(Channel& channel, const Notice& notice);

private:
    bool try_flush(Peer& peer) override;
    void flushed() override;
    void dropped() override;
    bool can_place(const Peer& peer) const;
    bool place_piece(Peer& peer);
    static Send& redeem(Channel& channel, Index token);
    static Send* find_pushing(Peer& to, Index receive_token);

    Peer* peer_ = nullptr;
    /// The header of the next packet.
    Header next_;
    Payload payload_;
    Count sent_ = 0;
    /// Of the buffer in the receiver, if that lets the data be placed there.
    std::uint64_t address_ = 0;
    Index token_ = 0;
    bool cancelled_ = false;
    bool is_held_back_ = false;
};

} // namespace tutti::engine
