#include "transport/shm/transport.hpp"

#include <algorithm>

namespace tutti::transport::shm {

/// Makes a sink of any recipient.
class ShmTransport::PlainSink {
public:
    explicit PlainSink(Recipient& recipient) : recipient_(recipient) {}
    operator Recipient&() const { return recipient_; }

    static ProcessName sender(ProcessName name, PacketKind /*kind*/) { return name; }
    static ProcessName sender(const ShmEndpoint& endpoint) { return endpoint.peer(); }
    static bool try_deliver(ProcessName /*from*/, const Packet& /*packet*/) { return false; }
    void keep_unexpected(ProcessName from, const Packet& packet) const { recipient_.deliver(from, packet); }

private:
    Recipient& recipient_;
};

ShmTransport::ShmTransport(ProcessName self, Directory directory, const RingPolicy& rings,
                           const memory::SharedHeap* heap)
    : self_(self), directory_(std::move(directory)), rings_(rings), heap_(heap), own_(directory_(self)),
      inbox_(own_.inbox) {
    own_.settle_in(os::current_numa_domain());
}

ShmTransport::~ShmTransport() {
    endpoints_.for_each([](const ShmEndpoint& endpoint) { delete &endpoint; });
}

ShmEndpoint& ShmTransport::endpoint_to(ProcessName peer) {
    if (ShmEndpoint* known = endpoints_.find(peer.bits()))
        return *known;
    Address address = directory_(peer);
    if (!address.doorbell)
        address.doorbell = &unheard_;
    auto* endpoint = new ShmEndpoint(self_, peer, address, rings_);
    endpoints_.insert(peer.bits(), endpoint);
    return *endpoint;
}

bool ShmTransport::try_release(ProcessName peer, bool has_ended) {
    ShmEndpoint& endpoint = endpoint_to(peer);
    // Only its writer knows when a ring has carried its last packet.
    if (!has_ended && (!endpoint.writer().try_close_ring() || endpoint.ring().is_open()))
        return false;
    if (endpoint.ring().is_open())
        free_ring(endpoint, true);
    endpoints_.erase(peer.bits());
    delete &endpoint;
    return true;
}

void ShmTransport::lose(ProcessName peer, Recipient& recipient) {
    close_ring(endpoint_to(peer), true, recipient);
}

Registration ShmTransport::register_memory(std::span<std::byte> memory, Access /*access*/) {
    if (const memory::SharedHeap::Block* block = heap_ ? heap_->find(memory) : nullptr)
        return {{in_arena | (memory.data() - block->mapping.data()),
                 {static_cast<std::uint64_t>(block->offset), static_cast<std::uint64_t>(block->mapping.size())}}};
    return {{reinterpret_cast<std::uintptr_t>(memory.data())}};
}

bool ShmTransport::poll(Recipient& recipient) {
    PlainSink sink(recipient);
    return poll_inline(sink);
}

void ShmTransport::take_own_packet(Reader& queue, const Slot& slot, ShmEndpoint* ring_writer, Recipient& recipient) {
    const Packet packet = queue.packet_in(slot);
    const PacketKind kind = packet.header.kind;
    if (kind == PacketKind::ring_opened && !ring_writer) {
        ShmEndpoint& from = endpoint_to(queue.front_sender());
        from.open_ring(packet.body<RingOffer>(), *own_.arena);
        ring_senders_.push_back(&from);
        return queue.pop(slot);
    }
    // A process that has been released may still close its ring.
    ShmEndpoint* from = ring_writer ? ring_writer : endpoints_.find(queue.front_sender().bits());
    // The slot may lie in the ring that is about to go.
    queue.pop(slot);
    if (from && kind == PacketKind::ring_recalled)
        from->writer().try_close_ring();
    else if (from && kind == PacketKind::ring_closed && !ring_writer)
        close_ring(*from, false, recipient);
    else if (from)
        fail(ErrorClass::intern, "rank {} sent a packet of unknown kind", from->peer().rank);
}

void ShmTransport::close_ring(ShmEndpoint& from, bool is_abandoned, Recipient& recipient) {
    if (!from.ring().is_open())
        return;
    for (PlainSink sink(recipient); drain_ring(from, sink);) {
    }
    free_ring(from, is_abandoned);
    recipient.on_disconnect();
}

void ShmTransport::free_ring(ShmEndpoint& from, bool is_abandoned) {
    // The ranks of a job that has lost its launcher count as lost while they are still being killed.
    from.free_ring(*own_.arena, is_abandoned && own_.inbox.is_guarded);
    std::erase(ring_senders_, &from);
    own_.doorbell->rings_granted.fetch_sub(1);
}

void ShmTransport::recall_idle_rings() {
    if (own_.doorbell->rings_granted >= rings_.limit)
        for (ShmEndpoint* from : ring_senders_)
            if (from->peer().job == self_.job)
                from->recall_ring_if_idle();
}

} // namespace tutti::transport::shm
