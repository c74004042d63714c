#include "engine/channel.hpp"

#include "engine/runtime.hpp"

namespace tutti::engine {

Channel::Channel(Runtime& runtime, int index, std::unique_ptr<transport::shm::Segment> inboxes)
    : runtime_(runtime), index_(index), inboxes_(std::move(inboxes)), own_(address_of(runtime.job().self())),
      inbox_(own_.inbox), flow_control_(*this, own_.doorbell->congested[index]) {
    own_.settle_in(os::current_numa_domain());
}

transport::shm::Address Channel::address_of(ProcessName name) const {
    transport::shm::Address address = runtime_.address_of(name);
    if (inboxes_)
        address.inbox = inboxes_->address_of(runtime_.job().own_share().slot_of(name.rank)).inbox;
    return address;
}

Peer& Channel::meet(ProcessName name) {
    const Liveness& liveness = runtime_.liveness();
    const bool is_gone =
        liveness.survives_failures() && (liveness.is_lost(name) || !runtime_.hooks().on_new_peer(name.job));
    transport::shm::Address address = is_gone ? transport::shm::Address{} : address_of(name);
    const bool needs_network =
        !is_gone && name != runtime_.job().self() && !(address.arena && runtime_.transports().uses_shared_memory);
    if (needs_network && !network_)
        fail(ErrorClass::other, "rank {} of job {:08x} is not on this node, and TUTTI_TRANSPORTS allows no network",
             name.rank, name.job);
    if (!address.doorbell)
        address.doorbell = &unheard_;
    auto* peer = new Peer(*this, name, address, needs_network ? &network_->link_to(name) : nullptr);
    if (is_gone)
        peer->lose();
    peers_.insert(name.bits(), peer);
    return *peer;
}

void Channel::free_ring(Peer& from, RingEnd end) {
    from.free_ring(*own_.arena, end);
    std::erase(ring_senders_, &from);
    own_.doorbell->rings_granted.fetch_sub(1);
}

bool Channel::try_forget(JobId job) {
    std::vector<Peer*> of_job;
    peers_.for_each([&](Peer& peer) {
        if (peer.name().job == job)
            of_job.push_back(&peer);
    });
    const bool has_ended = !of_job.empty() && runtime_.job().has_ended(job);
    bool is_needed = false;
    for (Peer* peer : of_job) {
        // Only its writer knows when a ring has carried its last packet.
        if (peer->try_close(has_ended) && (has_ended || !peer->ring().is_open()))
            forget(*peer);
        else
            is_needed = true;
    }
    return !is_needed;
}

void Channel::forget(Peer& peer) {
    if (peer.ring().is_open())
        free_ring(peer, RingEnd::abandoned);
    if (peer.is_on_network())
        network_->drop_link(peer.name());
    if (runtime_.liveness().survives_failures())
        peer.write_off_packets();
    flow_control_.forget_sender(peer);
    absent_peers_.forget(peer);
    peers_.erase(peer.name().bits());
    delete &peer;
}

std::byte* Channel::pack_buffer() {
    if (!pack_buffer_)
        pack_buffer_ = std::make_unique_for_overwrite<std::byte[]>(transport::Link::max_payload);
    return pack_buffer_.get();
}

} // namespace tutti::engine
