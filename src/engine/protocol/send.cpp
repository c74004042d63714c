#include "engine/protocol/send.hpp"

#include "engine/progress/wait.hpp"
#include "engine/runtime.hpp"

#include <algorithm>
#include <array>

namespace tutti::engine {
namespace {

void copy(const Payload& from, const Payload& to) {
    const Count bytes = std::min(from.size(), to.size());
    if (std::byte* place = to.contiguous_data()) {
        from.read(0, {place, static_cast<std::size_t>(bytes)});
        return;
    }
    std::array<std::byte, 8 * kib> stage;
    for (Count done = 0; done < bytes; done += std::ssize(stage)) {
        const std::span piece = std::span(stage).first(std::min<std::size_t>(stage.size(), bytes - done));
        from.read(done, piece);
        to.write(done, piece);
    }
}

} // namespace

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
    if (mode == SendMode::synchronous || !peer_->takes_eagerly(payload.size())) {
        next_.kind = PacketKind::rts;
        is_held_back_ = mode == SendMode::standard && peer_->is_within_eager_limit(payload.size());
        token_ = peer_->channel().awaiting_cts().insert(this);
        ++peer_->counters().messages_announced;
    }
    ++peer_->counters().messages_sent;
    begin();
    peer_->send_in_order(*this);
}

bool Send::try_flush(Peer& peer) {
    switch (next_.kind) {
    case PacketKind::whole:
        return peer.try_send(next_, payload_, 0, payload_.size());
    case PacketKind::rts:
        return peer.try_send(
            next_, Notice{payload_.size(), token_, is_held_back_ ? Notice::held_back : 0,
                          peer.is_on_network() ? 0 : reinterpret_cast<std::uintptr_t>(payload_.contiguous_data())});
    case PacketKind::begin:
        if (!peer.try_send(next_, Notice{payload_.size()}))
            return false;
        next_.kind = PacketKind::more;
        [[fallthrough]];
    default:
        return can_place(peer) ? place_piece(peer) : peer.try_send_rest(next_, payload_, sent_);
    }
}

/// The kernel's copy is the slower one, so it pays only where this process has time and the receiver has none.
bool Send::can_place(const Peer& peer) const {
    return next_.kind == PacketKind::data && address_ && peer.may_be_pulled() && peer.is_computing() &&
           !this_thread.is_background;
}

/// True if it was the last.
bool Send::place_piece(Peer& peer) {
    const Count bytes = std::min(kernel_copy_bytes, payload_.size() - sent_);
    if (peer.try_place(address_ + sent_, std::span(payload_.contiguous_data() + sent_, bytes)) &&
        peer.try_send({.kind = PacketKind::placed}, {bytes, 0, static_cast<Index>(next_.tag)}))
        sent_ += bytes;
    return sent_ == payload_.size();
}

void Send::flushed() {
    if (next_.kind != PacketKind::rts)
        finish();
}

void Send::dropped() {
    if (token_)
        redeem(peer_->channel(), token_);
    cancelled_ = true;
    finish();
}

void Send::lose_all(const Peer& to) {
    const Pool<Send>& awaiting_cts = to.channel().awaiting_cts();
    for (Index token = 0; token < awaiting_cts.end(); ++token)
        if (Send* send = awaiting_cts.find(token); send && send->peer_ == &to)
            send->dropped();
}

void Send::cancel() {
    if (token_)
        peer_->notify({next_.context, next_.tag, 0, PacketKind::withdraw}, {.send_token = token_});
}

void Send::cancel_all(Channel& channel, ContextId context) {
    const Pool<Send>& awaiting_cts = channel.awaiting_cts();
    for (Index token = 0; token < awaiting_cts.end(); ++token)
        if (Send* send = awaiting_cts.find(token); send && send->next_.context == context)
            send->cancel();
}

bool Send::is_any_awaiting_cts() {
    return current_runtime().is_any_held_channel([](Channel& each) { return !each.awaiting_cts().empty(); });
}

Send& Send::redeem(Channel& channel, Index token) {
    Pool<Send>& awaiting_cts = channel.awaiting_cts();
    Send* send = awaiting_cts.find(token);
    if (!send)
        fail(ErrorClass::intern, "a peer answered message {}, which is not waiting for an answer", token);
    awaiting_cts.erase(std::exchange(send->token_, 0));
    return *send;
}

void Send::hand_over(Channel& channel, Index token, const Payload& to) {
    Send& send = redeem(channel, token);
    copy(send.payload_, to);
    send.finish();
    wake_own_threads();
}

void Send::on_cts(Channel& channel, const Notice& notice) {
    Send& send = redeem(channel, notice.send_token);
    if (send.payload_.size() == 0) {
        send.finish();
        return;
    }
    send.next_ = {.tag = static_cast<std::int32_t>(notice.receive_token), .kind = PacketKind::data};
    send.address_ = send.payload_.contiguous_data() ? notice.address : 0;
    send.peer_->send_in_background(send);
}

Send* Send::find_pushing(Peer& to, Index receive_token) {
    for (Outgoing* item = to.background().front(); item; item = Peer::Queue::next(*item))
        if (auto* send = static_cast<Send*>(item); std::cmp_equal(send->next_.tag, receive_token))
            return send;
    return nullptr;
}

void Send::on_invite(Peer& by, const Notice& notice) {
    if (Send* send = find_pushing(by, notice.receive_token); send && send->payload_.contiguous_data())
        send->address_ = notice.address;
}

void Send::on_pulled(Peer& by, const Notice& notice) {
    if (Send* send = find_pushing(by, notice.receive_token)) {
        by.background().erase(*send);
        by.notify({.kind = PacketKind::stopped}, notice);
        send->finish();
    }
}

void Send::on_withdrawn(Channel& channel, const Notice& notice) {
    Send& send = redeem(channel, notice.send_token);
    send.cancelled_ = true;
    send.finish();
}

} // namespace tutti::engine
