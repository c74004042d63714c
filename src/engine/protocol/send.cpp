#include "engine/protocol/send.hpp"

#include "engine/channel.hpp"
#include "engine/progress/wait.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/rendezvous_send.hpp"

namespace tutti::engine {

[[gnu::noinline]] bool try_send_at_once_by_network(MatchQueues& to, int tag, const Payload& payload,
                                                   std::uint16_t digest, Haste haste) {
    Peer& peer = to.peer;
    const Count bytes = payload.size();
    const bool is_sent = bytes <= peer.fragment_bytes() && goes_eagerly(peer, bytes, SendMode::standard) &&
                         !peer.queue().has_any_in_order() &&
                         peer.try_send_by_network({to.id, tag, digest, PacketKind::whole}, payload, 0, bytes, haste);
    peer.counters().messages_sent += is_sent;
    return is_sent;
}

/// Straight into a posted receive, unless that could overtake an earlier message.
[[gnu::noinline]] bool try_send_at_once_to_self(MatchQueues& to, int tag, const Payload& payload,
                                                std::uint16_t digest) {
    Peer& self = to.peer;
    if (self.queue().has_any_in_order())
        return false;
    const Header header{to.id, tag, digest, PacketKind::whole};
    const Count bytes = payload.size();
    const std::byte* const data = payload.contiguous_data();
    if (data && self.channel().shm().has_read_all_from(*self.shm()) &&
        Receive::try_match(self, {header, std::span(data, bytes)}))
        wake_own_threads();
    else if (bytes > self.fragment_bytes() || !goes_eagerly(self, bytes, SendMode::standard) ||
             !self.try_send(header, payload, 0, bytes))
        return false;
    ++self.counters().messages_sent;
    return true;
}

void Send::start(MatchQueues& to, int tag, const Payload& payload, SendMode mode, std::uint16_t digest) {
    peer_ = &to.peer;
    payload_ = payload;
    sent_ = 0;
    cancelled_ = to.context.is_revoked();
    if (cancelled_) [[unlikely]] {
        finish();
        return;
    }
    next_ = {to.id, tag, digest, payload.size() <= peer_->fragment_bytes() ? PacketKind::whole : PacketKind::begin};
    ++peer_->counters().messages_sent;
    begin();
    if (goes_eagerly(*peer_, payload.size(), mode))
        peer_->queue().send_in_order(*this);
    else
        RendezvousSend::start(*this, mode);
}

bool Send::try_flush(Peer& peer) {
    if (next_.kind == PacketKind::whole)
        return peer.try_send(next_, payload_, 0, payload_.size());
    if (next_.kind == PacketKind::begin && !peer.try_send(next_, Notice{payload_.size()}))
        return false;
    next_.kind = PacketKind::more;
    return peer.try_send_rest(next_, payload_, sent_);
}

void Send::dropped() {
    cancelled_ = true;
    finish();
}

void Send::overlap_rendezvous() {
    if (payload_.size() > 0)
        rendezvous_->overlap();
}

void Send::cancel() {
    if (rendezvous_)
        rendezvous_->cancel();
}

} // namespace tutti::engine
