#pragma once

#include "base/pointer_map.hpp"
#include "engine/peer.hpp"

namespace tutti::engine {

/// This process's place on its node: its inbox and doorbell, and the peers that it has talked to.
/// It is made on first use and lasts, so the layers above can end and start again.
class Endpoint {
public:
    static Endpoint& get() { return instance ? *instance : create(); }

    Peer& peer(ProcessName name) {
        Peer* known = peers_.find(name.bits());
        return known ? *known : meet(name);
    }

    transport::shm::Doorbell& doorbell() const { return *own_.doorbell; }
    transport::shm::Reader& inbox() { return inbox_; }
    /// The peers that send through a ring. They are few, so polling costs the same in a job of any size.
    const std::vector<Peer*>& ring_senders() const { return ring_senders_; }
    void accept_ring(Peer& from, const transport::shm::RingOffer& offer);

private:
    Endpoint();
    static Endpoint& create();
    Peer& meet(ProcessName name);
    transport::shm::Address address_of(ProcessName name);

    PointerMap<transport::shm::Segment> segments_;
    transport::shm::Address own_;
    transport::shm::Reader inbox_;
    std::vector<Peer*> ring_senders_;
    PointerMap<Peer> peers_;

    static inline Endpoint* instance = nullptr;
};

} // namespace tutti::engine
