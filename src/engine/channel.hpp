#pragma once

#include "base/pointer_map.hpp"
#include "engine/counters.hpp"
#include "engine/match/context.hpp"
#include "engine/peer.hpp"
#include "engine/progress/absent_peers.hpp"
#include "engine/progress/deferred_tasks.hpp"
#include "engine/protocol/flow_control.hpp"
#include "engine/protocol/rendezvous_receive.hpp"

#include <memory>

namespace tutti::engine {

class Send;

/// A share of a process's traffic that one lock guards: an inbox, the peers that it has talked to, and the contexts,
/// transfers and tasks on it. Each channel talks only to the channel with its number in other processes.
class alignas(transport::shm::apart) Channel {
public:
    /// `inboxes` are those of this job's processes for the channel; the main channel has none of its own.
    Channel(Runtime& runtime, int index, std::unique_ptr<transport::shm::Segment> inboxes);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;

    Runtime& runtime() const { return runtime_; }
    int index() const { return index_; }

    Peer& peer(ProcessName name) {
        Peer* known = peers_.find(name.bits());
        return known ? *known : meet(name);
    }
    template <typename Visit>
    void for_each_peer(Visit visit) {
        peers_.for_each(visit);
    }
    /// Frees all that is kept for another job, or else as much as it can and returns false: a context may still lead
    /// there, or a ring come from there.
    bool try_forget(JobId job);

    Contexts& contexts() { return contexts_; }
    /// The sends that have had no answer to their RTS.
    Pool<Send>& awaiting_cts() { return awaiting_cts_; }
    RendezvousReceives& rendezvous() { return rendezvous_; }
    FlowControl& flow_control() { return flow_control_; }
    DeferredTasks& tasks() { return tasks_; }
    AbsentPeers& absent_peers() { return absent_peers_; }
    Counters& counters() { return counters_; }

    transport::shm::Reader& inbox() { return inbox_; }
    /// Null until a peer may need one.
    transport::Network* network() const { return network_.get(); }
    void set_network(std::unique_ptr<transport::Network> network) { network_ = std::move(network); }
    /// Where a piece of a scattered payload is packed on its way to the network.
    std::byte* pack_buffer();

    /// One round. True if anything happened.
    bool progress();
    /// For a deferred task: reads what a peer that has ended left in its ring or on the network, and closes those.
    void read_last_packets(Peer& from);
    /// Has progress retry the peer's send queues.
    void add_backlog(Peer& peer) { backlog_.push_back(peer); }

    /// Whether any packet is waiting to leave.
    bool owes_packets() const { return !backlog_.empty() || (network_ && network_->has_backlog()); }
    /// Whether progress has nothing to do until a packet arrives.
    bool is_at_rest() const {
        return !owes_packets() && (tasks_.empty() || tasks_.is_at_rest()) && !absent_peers_.is_any_reply_owed();
    }

private:
    class NetworkRecipient;
    using Backlog = IntrusiveList<Peer, &Peer::backlog_link>;

    transport::shm::Address address_of(ProcessName name) const;
    Peer& meet(ProcessName name);
    void forget(Peer& peer);
    void free_ring(Peer& from, RingEnd end);

    // These are in channel_progress.cpp.
    void deliver(Peer& from, const Packet& packet);
    void deliver_late(const Packet& packet);
    template <typename Sender>
    bool drain(transport::shm::Reader& queue, Sender sender);
    bool drain_ring(Peer& from);
    Peer* inbox_sender(PacketKind kind);
    void close_ring(Peer& from, RingEnd end);
    bool flush_backlog();

    Runtime& runtime_;
    int index_;
    std::unique_ptr<transport::shm::Segment> inboxes_;
    transport::shm::Address own_;
    transport::shm::Reader inbox_;
    /// The peers that send through a ring. They are few, so polling costs the same in a job of any size.
    std::vector<Peer*> ring_senders_;
    std::unique_ptr<transport::Network> network_;
    Backlog backlog_;
    DeferredTasks tasks_;
    AbsentPeers absent_peers_{*this};
    RendezvousReceives rendezvous_{*this};
    Counters counters_;
    PointerMap<Peer> peers_;
    Contexts contexts_{*this};
    Pool<Send> awaiting_cts_;
    FlowControl flow_control_;
    std::unique_ptr<std::byte[]> pack_buffer_;
    /// Stands in for that of a peer on another node.
    transport::shm::Doorbell unheard_{};
};

} // namespace tutti::engine
