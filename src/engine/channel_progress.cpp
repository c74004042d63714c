#include "engine/protocol/receive.hpp"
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
    case PacketKind::cts:
    case PacketKind::cts_for_ipc:
        return rendezvous_sends_.on_cts(packet);
    case PacketKind::data:
        return rendezvous_receives_.on_data(packet);
    case PacketKind::put_done:
        return rendezvous_receives_.on_put_done(packet.body<Notice>());
    case PacketKind::get_rest:
        return rendezvous_receives_.on_get_rest(packet.body<Notice>());
    case PacketKind::ipc_export:
        return rendezvous_receives_.on_ipc_export(packet);
    case PacketKind::get_done:
        return rendezvous_sends_.on_get_done(packet.body<Notice>());
    case PacketKind::withdraw:
        return Receive::on_withdraw(from, packet);
    case PacketKind::withdrawn:
        return rendezvous_sends_.on_withdrawn(packet.body<Notice>());
    case PacketKind::revoke:
        return contexts_.with_id(packet.header.context).revoke();
    case PacketKind::agreement:
        return runtime_.hooks().on_agreement_packet(from, packet);
    case PacketKind::barrier_passed:
        contexts_.with_id(packet.header.context).queues(from.name()).barrier_heard = packet.header.tag;
        return;
    case PacketKind::congestion:
        return from.set_congested(packet.header.tag != 0);
    default:
        fail(ErrorClass::intern, "rank {} sent a packet of unknown kind", from.name().rank);
    }
}

/// Takes in the packets of a channel's transports.
class Channel::Sink final : public transport::Recipient {
public:
    explicit Sink(Channel& channel) : channel_(channel) {}

    void deliver(ProcessName from, const Packet& packet) override {
        Peer& peer = channel_.peer(from);
        if (peer.is_on_network())
            peer.count_network_packet_received();
        channel_.deliver(peer, packet);
    }
    std::byte* landing_place(Header header, std::size_t bytes) override {
        return channel_.rendezvous_receives_.landing_place(header, bytes);
    }
    void on_disconnect() override { channel_.runtime_.hooks().on_disconnect(); }

    // These serve ShmTransport::poll_inline.

    /// Null for a late packet of a process that has been forgotten.
    [[gnu::always_inline]] Peer* sender(ProcessName name, PacketKind kind) const {
        Peer* known = channel_.peers_.find(name.bits());
        const bool may_be_late = kind == PacketKind::ring_closed || kind == PacketKind::revoke;
        return known || may_be_late ? known : &channel_.meet(name);
    }
    static Peer* sender(const transport::shm::ShmEndpoint& endpoint) { return static_cast<Peer*>(endpoint.user); }

    [[gnu::always_inline]] bool try_deliver(Peer* from, const Packet& packet) const {
        if (is_envelope(packet.header.kind)) [[likely]]
            return Receive::try_match(*from, packet);
        if (from)
            channel_.deliver(*from, packet);
        else
            channel_.contexts_.with_id(packet.header.context).revoke();
        return true;
    }
    static void keep_unexpected(Peer* from, const Packet& packet) { Receive::keep_unexpected(*from, packet); }

private:
    Channel& channel_;
};

bool Channel::flush_backlog() {
    bool moved = false;
    for (SendQueue* next = backlog_.front(); next;) {
        SendQueue& queue = *next;
        const std::uint64_t before = queue.peer().operations_posted();
        const bool is_clear = queue.flush();
        next = Backlog::next(queue);
        if (is_clear)
            backlog_.erase(queue);
        moved |= is_clear || queue.peer().operations_posted() != before;
    }
    return moved;
}

bool Channel::progress() {
    Sink sink(*this);
    bool moved = shm_.poll_inline(sink);
    if (network_)
        moved |= network_->poll(sink);
    if (!backlog_.empty())
        moved |= flush_backlog();
    if (absent_peers_.is_any_listed())
        absent_peers_.wake_silent();
    // The tasks come last, since they may leave the channel.
    return (!tasks_.empty() && tasks_.run()) || moved;
}

void Channel::read_last_packets(Peer& from) {
    Sink sink(*this);
    from.transport().lose(from.name(), sink);
}

} // namespace tutti::engine
