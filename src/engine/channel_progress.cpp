#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "engine/runtime.hpp"

namespace tutti::engine {

void Channel::deliver(Peer& from, const Packet& packet) {
    switch (packet.header.kind) {
    case PacketKind::whole:
    case PacketKind::begin:
    case PacketKind::rts:
        if (!Receive::try_match(from, packet))
            Receive::keep_unexpected(from, packet);
        return;
    case PacketKind::more:
        return Receive::on_more(from, packet);
    case PacketKind::data:
        return rendezvous_.on_data(packet);
    case PacketKind::placed:
        return rendezvous_.on_placed(packet.body<Notice>());
    case PacketKind::pulled:
        return Send::on_pulled(from, packet.body<Notice>());
    case PacketKind::stopped:
        return rendezvous_.on_stopped(packet.body<Notice>());
    case PacketKind::withdraw:
        return Receive::on_withdraw(from, packet);
    case PacketKind::cts:
        return Send::on_cts(*this, packet.body<Notice>());
    case PacketKind::invite:
        return Send::on_invite(from, packet.body<Notice>());
    case PacketKind::withdrawn:
        return Send::on_withdrawn(*this, packet.body<Notice>());
    case PacketKind::revoke:
        return contexts_.with_id(packet.header.context).revoke();
    case PacketKind::agreement:
        return runtime_.hooks().on_agreement_packet(from, packet);
    case PacketKind::barrier_passed:
        contexts_.with_id(packet.header.context).queues(from.name()).barrier_heard = packet.header.tag;
        return;
    case PacketKind::congestion:
        return from.set_congested(packet.header.tag != 0);
    case PacketKind::ring_opened:
        if (from.is_on_network())
            break;
        from.open_ring(packet.body<transport::shm::RingOffer>(), *own_.arena);
        return ring_senders_.push_back(&from);
    case PacketKind::ring_closed:
        return close_ring(from, RingEnd::closed);
    }
    fail(ErrorClass::intern, "rank {} sent a packet of unknown kind", from.name().rank);
}

/// For a packet whose sender has been forgotten. A rendezvous receive may still be waiting for its end.
void Channel::deliver_late(const Packet& packet) {
    if (packet.header.kind == PacketKind::data)
        rendezvous_.on_data(packet);
    else if (packet.header.kind == PacketKind::stopped)
        rendezvous_.on_stopped(packet.body<Notice>());
    else if (packet.header.kind == PacketKind::revoke)
        contexts_.with_id(packet.header.context).revoke();
}

/// Who wrote the inbox's oldest packet. Null if it only closes a ring, ends a pulled message or revokes, and its writer
/// is unknown, as one is that has been disconnected.
inline Peer* Channel::inbox_sender(PacketKind kind) {
    const ProcessName name = inbox_.front_sender();
    Peer* known = peers_.find(name.bits());
    const bool may_be_late = kind == PacketKind::ring_closed || kind == PacketKind::data ||
                             kind == PacketKind::pulled || kind == PacketKind::stopped || kind == PacketKind::invite ||
                             kind == PacketKind::revoke;
    return known || may_be_late ? known : &meet(name);
}

/// A turn that has served a receive ends at a message that has none yet. The program may be about to post that, and
/// the message is then copied once and not twice.
template <typename Sender>
[[gnu::always_inline]] inline bool Channel::drain(transport::shm::Reader& queue, Sender sender) {
    // Bounds one queue's turn, so that a fast sender starves neither the others nor the caller.
    constexpr int packets_per_turn = 64;

    int packets = 0;
    for (bool keeps_unexpected = false; packets < packets_per_turn; ++packets) {
        const transport::shm::Slot* slot = queue.peek();
        if (!slot)
            break;
        const Packet packet = queue.packet_in(*slot);
        if (Peer* from = sender(packet.header.kind); !from) [[unlikely]] {
            deliver_late(packet);
        } else if (!is_envelope(packet.header.kind)) {
            deliver(*from, packet);
        } else if (!Receive::try_match(*from, packet)) {
            if (packets > 0 && !keeps_unexpected)
                break;
            keeps_unexpected = true;
            Receive::keep_unexpected(*from, packet);
        }
        queue.pop(*slot);
    }
    return packets > 0;
}

bool Channel::drain_ring(Peer& from) {
    return drain(from.ring(), [&](PacketKind /*kind*/) { return &from; });
}

void Channel::close_ring(Peer& from, RingEnd end) {
    if (!from.ring().is_open())
        return;
    while (drain_ring(from)) {
    }
    free_ring(from, end);
    runtime_.hooks().on_ring_closed();
}

class Channel::NetworkRecipient final : public transport::Recipient {
public:
    explicit NetworkRecipient(Channel& channel) : channel_(channel) {}

private:
    void deliver(ProcessName from, const Packet& packet) override {
        Peer& peer = channel_.peer(from);
        peer.count_received_packet();
        channel_.deliver(peer, packet);
    }
    std::byte* landing_place(Header header, std::size_t bytes) override {
        return channel_.rendezvous_.landing_place(header, bytes);
    }

    Channel& channel_;
};

bool Channel::flush_backlog() {
    bool moved = false;
    for (Peer* next = backlog_.front(); next;) {
        Peer& peer = *next;
        const std::uint64_t before = peer.packets_sent();
        const bool is_clear = peer.flush();
        next = Backlog::next(peer);
        if (is_clear)
            backlog_.erase(peer);
        moved |= peer.packets_sent() != before;
    }
    return moved;
}

bool Channel::progress() {
    bool moved = drain(inbox_, [this](PacketKind kind) { return inbox_sender(kind); });
    for (Peer* peer : ring_senders_)
        moved |= peer->ring().peek() && drain_ring(*peer);
    if (network_) {
        NetworkRecipient recipient(*this);
        moved |= network_->progress(recipient);
    }
    if (!backlog_.empty())
        moved |= flush_backlog();
    if (absent_peers_.is_any_listed())
        absent_peers_.wake_silent();
    moved = moved || (rendezvous_.is_any_unfinished() && rendezvous_.pull_from_absent_senders());
    // The tasks come last, since they may leave the channel.
    return (!tasks_.empty() && tasks_.run()) || moved;
}

void Channel::read_last_packets(Peer& from) {
    close_ring(from, RingEnd::abandoned);
    if (NetworkRecipient recipient(*this); from.is_on_network())
        network_->lose(from.name(), recipient);
}

} // namespace tutti::engine
