#pragma once

#include "base/pointer_map.hpp"
#include "memory/shared_heap.hpp"
#include "transport/shm/endpoint.hpp"
#include "transport/shm/fair_share.hpp"
#include "transport/transport.hpp"

#include <functional>

namespace tutti::transport::shm {

/// One inbox, the rings that busy senders have opened beside it, and the endpoints to the node's other processes.
class ShmTransport final : public Transport {
public:
    /// Gives an empty address for a process that is gone.
    using Directory = std::function<Address(ProcessName)>;

    ShmTransport(ProcessName self, Directory directory, const RingPolicy& rings,
                 const memory::SharedHeap* heap = nullptr);
    ~ShmTransport() override;

    Capabilities capabilities() const override { return ShmEndpoint::usual_capabilities; }
    ShmEndpoint& endpoint_to(ProcessName peer) override;
    bool try_release(ProcessName peer, bool has_ended) override;
    void lose(ProcessName peer, Recipient& recipient) override;
    Registration register_memory(std::span<std::byte> memory, Access access) override;
    bool poll(Recipient& recipient) override;
    bool has_backlog() const override { return false; }
    int arm() override { return rings_doorbell; }

    bool has_read_all_from(ShmEndpoint& from) const {
        return inbox_.is_inbox_drained() && !(from.ring().is_open() && from.ring().peek());
    }

    /// poll() with no virtual call and no lookup. `sink` is a Recipient that also has:
    ///   sender(name, kind), sender(endpoint)   who wrote a packet of the inbox, or of a ring
    ///   try_deliver(sender, packet)            false for a message that has no receive yet
    ///   keep_unexpected(sender, packet)
    template <typename Sink>
    [[gnu::always_inline]] bool poll_inline(Sink& sink) {
        bool moved = false;
        int quota = packets_per_turn;
        if (const int packets = drain(inbox_, nullptr, sink, packets_per_turn); packets > 0) {
            moved = true;
            if (++inbox_turns_ % turns_between_recalls == 0) [[unlikely]]
                recall_idle_rings();
            if (!ring_senders_.empty() && inbox_.peek())
                quota = fair_share_.ring_quota_after(packets);
        }
        for (ShmEndpoint* from : ring_senders_)
            moved |= from->ring().peek() && drain_ring(*from, sink, quota);
        return moved;
    }

    const Address& own_address() const { return own_; }
    Reader& inbox() { return inbox_; }

private:
    class PlainSink;

    /// Bounds one queue's turn, so that a fast sender starves neither the others nor the caller.
    static constexpr int packets_per_turn = 64;
    /// Far more work than it takes to open a ring again.
    static constexpr unsigned turns_between_recalls = 2048;

    /// A turn that has served a receive ends at a message that has none yet. The program may be about to post that, and
    /// the message is then copied once and not twice. Gives the number of packets.
    template <typename Sink>
    [[gnu::always_inline]] int drain(Reader& queue, ShmEndpoint* ring_writer, Sink& sink, int quota) {
        int packets = 0;
        for (bool keeps_unexpected = false; packets < quota; ++packets) {
            const Slot* slot = queue.peek();
            if (!slot)
                break;
            const Packet packet = queue.packet_in(*slot);
            const PacketKind kind = packet.header.kind;
            const auto from = ring_writer ? sink.sender(*ring_writer) : sink.sender(queue.front_sender(), kind);
            if (!ring_writer)
                fair_share_.note_inbox_sender(queue.front_sender().rank);
            if (kind >= PacketKind::ring_opened) [[unlikely]] {
                take_own_packet(queue, *slot, ring_writer, sink);
                continue;
            }
            if (!sink.try_deliver(from, packet)) {
                if (packets > 0 && !keeps_unexpected)
                    break;
                keeps_unexpected = true;
                sink.keep_unexpected(from, packet);
            }
            queue.pop(*slot);
            // So that a piece can be written in turn; see Peer::should_read_next.
            if (kind == PacketKind::data && ring_writer)
                return packets + 1;
        }
        return packets;
    }

    template <typename Sink>
    bool drain_ring(ShmEndpoint& from, Sink& sink, int quota = packets_per_turn) {
        return drain(from.ring(), &from, sink, quota) > 0;
    }

    /// Pops it too.
    void take_own_packet(Reader& queue, const Slot& slot, ShmEndpoint* ring_writer, Recipient& recipient);
    void close_ring(ShmEndpoint& from, bool is_abandoned, Recipient& recipient);
    void free_ring(ShmEndpoint& from, bool is_abandoned);
    /// Makes room for the busy senders that have no ring.
    void recall_idle_rings();

    ProcessName self_;
    Directory directory_;
    RingPolicy rings_;
    const memory::SharedHeap* heap_;
    Address own_;
    Reader inbox_;
    /// They are few, so polling costs the same in a job of any size.
    std::vector<ShmEndpoint*> ring_senders_;
    unsigned inbox_turns_ = 0;
    FairShare fair_share_;
    PointerMap<ShmEndpoint> endpoints_;
    /// Stands in for that of a process that is gone.
    Doorbell unheard_{};
};

} // namespace tutti::transport::shm
