#pragma once

#include "base/pointer_map.hpp"
#include "engine/peer.hpp"
#include "engine/process_set.hpp"
#include "engine/progress/sentry.hpp"
#include "engine/transport_choice.hpp"

#include <memory>

namespace tutti::engine {

/// This process's ways to others: its inbox and doorbell, its network, and the peers that it has talked to.
/// It is made on first use and lasts, so the layers above can end and start again.
class Channel {
public:
    static Channel& get() { return instance ? *instance : create(); }

    Peer& peer(ProcessName name) {
        Peer* known = peers_.find(name.bits());
        return known ? *known : meet(name);
    }

    template <typename Visit>
    void for_each_peer(Visit visit) {
        peers_.for_each(visit);
    }

    transport::shm::Doorbell& doorbell() const { return *own_.doorbell; }
    transport::shm::Reader& inbox() { return inbox_; }
    /// Who wrote the inbox's oldest packet. Null if it only closes a ring, ends a pulled message or revokes, and its
    /// writer is unknown, as one is that has been disconnected.
    Peer* inbox_sender(PacketKind kind) {
        const ProcessName name = inbox_.front_sender();
        Peer* known = peers_.find(name.bits());
        const bool may_be_late = kind == PacketKind::ring_closed || kind == PacketKind::data ||
                                 kind == PacketKind::pulled || kind == PacketKind::stopped ||
                                 kind == PacketKind::invite || kind == PacketKind::revoke;
        return known || may_be_late ? known : &meet(name);
    }
    /// The peers that send through a ring. They are few, so polling costs the same in a job of any size.
    const std::vector<Peer*>& ring_senders() const { return ring_senders_; }
    void accept_ring(Peer& from, const transport::shm::RingOffer& offer);
    void free_ring(Peer& from, RingEnd end);

    /// Frees all that is kept for another job, or else as much as it can and returns false: match queues may still lead
    /// there, or a ring come from there.
    bool try_forget(JobId job);

    /// Whether data may pass between all of these processes through their job's arena. The answer is the same in each.
    bool shares_arena(const ProcessSet& processes) const;

    /// Null until a peer may need one.
    transport::Network* network() const { return network_.get(); }
    /// Lets processes on other nodes reach this one. It opens a port, so it happens at the start only in a job that
    /// spans nodes or is told to use a network.
    void open_network();
    /// Precedes a sleep on the doorbell. False if the network has work now.
    bool ring_on_network_activity();
    void stop_sentry() { sentry_.reset(); }

private:
    Channel();
    static Channel& create();
    Peer& meet(ProcessName name);
    void forget(Peer& peer);
    /// Empty for a process on another node.
    transport::shm::Address address_of(ProcessName name);

    PointerMap<transport::shm::Segment> segments_;
    transport::shm::Address own_;
    transport::shm::Reader inbox_;
    std::vector<Peer*> ring_senders_;
    PointerMap<Peer> peers_;
    TransportChoice choice_;
    std::unique_ptr<transport::Network> network_;
    std::unique_ptr<Sentry> sentry_;

    static inline Channel* instance = nullptr;
};

} // namespace tutti::engine
