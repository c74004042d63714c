#include "engine/endpoint.hpp"

#include "base/settings.hpp"
#include "bootstrap/job.hpp"

namespace tutti::engine {

Endpoint::Endpoint() : own_(address_of(bootstrap::Job::current().self())), inbox_(own_.inbox) {}

Endpoint& Endpoint::create() {
    if (settings().transports != "shm")
        fail(ErrorClass::unsupported_operation, "TUTTI_TRANSPORTS is '{}', but the only transport is 'shm'",
             settings().transports);
    instance = new Endpoint;
    return *instance;
}

Peer& Endpoint::meet(ProcessName name) {
    auto* peer = new Peer(name, address_of(name));
    peers_.insert(name.bits(), peer);
    return *peer;
}

void Endpoint::accept_ring(Peer& from, const transport::shm::RingOffer& offer) {
    from.open_ring(offer, *own_.arena);
    ring_senders_.push_back(&from);
}

transport::shm::Address Endpoint::address_of(ProcessName name) {
    bootstrap::NodeShare* share = bootstrap::Job::current().node_share(name.job);
    const int slot = share ? share->slot_of(name.rank) : -1;
    if (slot < 0)
        fail(ErrorClass::other, "rank {} of job {:08x} is not on this node, and shared memory is the only transport",
             name.rank, name.job);
    if (!segments_.find(name.job))
        segments_.insert(name.job, new transport::shm::Segment(share->arena(), share->size()));
    return segments_.find(name.job)->address_of(slot);
}

} // namespace tutti::engine
