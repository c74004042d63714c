#pragma once

#include "engine/counters.hpp"
#include "engine/protocol/payload.hpp"
#include "engine/protocol/protocol.hpp"
#include "engine/protocol/tuner.hpp"
#include "engine/send_queue.hpp"
#include "transport/shm/transport.hpp"

namespace tutti::engine {

using transport::shm::Lap;

class Channel;
class Receive;
struct UnexpectedMessage;
struct MatchQueues;

/// Another process, or this one, as a channel knows it: an endpoint, a send queue, and the state of the protocols
/// between the two. It is made when they first talk.
class Peer {
public:
    /// `transport` is the channel's shared memory or its network.
    Peer(Channel& channel, ProcessName name, transport::Transport& transport);
    Peer(const Peer&) = delete;
    Peer& operator=(const Peer&) = delete;

    ProcessName name() const { return name_; }
    Channel& channel() const { return channel_; }
    Counters& counters() const { return counters_; }
    SendQueue& queue() { return queue_; }
    transport::Transport& transport() const { return transport_; }
    transport::Endpoint& endpoint() const { return endpoint_; }
    /// The same endpoint, or null if it is a network's.
    transport::shm::ShmEndpoint* shm() const { return shm_; }
    bool is_self() const { return is_self_; }
    bool is_on_network() const { return !shm_; }

    // These send at once, or return false if there is no room.

    /// Sends bytes `offset` to `offset + bytes` of a payload as one packet.
    [[gnu::always_inline]] bool try_send(Header header, const Payload& payload, Count offset, Count bytes,
                                         Lap lap = Lap::whole) {
        if (!shm_) [[unlikely]]
            return try_send_by_network(header, payload, offset, bytes, Haste::now);
        return shm_->writer().try_send(header, bytes, PayloadFill{payload, offset}, lap);
    }
    bool try_send(Header header, const Notice& notice) {
        return try_send(header, {&notice, sizeof notice}, 0, sizeof notice);
    }
    bool try_send_by_network(Header header, const Payload& payload, Count offset, Count bytes, Haste haste);
    /// Sends as many further pieces of a payload as there is room for. True once it has no more need of the payload.
    bool try_send_rest(Header header, const Payload& payload, Count& sent, Lap lap = Lap::whole);
    /// The same by loans, which only device memory may find unsupported.
    Posted lend_rest(Header header, std::span<const std::byte> payload, Count& sent);

    /// Sends in order: now, or as progress finds room.
    void notify(Header header, const Notice& notice);

    /// Has progress count an operation that an item of the send queue has posted, and passes the answer on.
    Posted count(Posted answer) {
        accesses_ += answer != Posted::retry;
        return answer;
    }
    /// Serves only to tell whether anything has been posted since it was last read.
    std::uint64_t operations_posted() const {
        return accesses_ + (shm_ ? shm_->writer().packets_sent() : network_packets_sent_);
    }

    /// Drops all that waits to go to a peer that has died, and all that is sent to it later.
    void lose();
    bool is_lost() const { return is_lost_; }

    void count_network_packet_received();
    /// Takes its packets out of this process's balance, as the launcher takes out those of a process that is lost.
    void write_off_packets();

    /// The largest payload that travels as one packet.
    Count fragment_bytes() const { return fragment_bytes_; }
    bool is_within_eager_limit(Count bytes) const { return bytes <= eager_limit_; }
    bool takes_as_one_shm_packet(Count bytes) const { return bytes <= one_packet_limit_ && !is_congested(); }
    bool is_congested() const { return congested_.load(std::memory_order_relaxed); }
    /// A peer on a network says so in a packet.
    void set_congested(bool is_congested) { said_congested_.store(is_congested, std::memory_order_relaxed); }

    /// Whether its program is known to be outside the library.
    bool is_computing() const { return shm_ && shm_->doorbell().is_computing.load(std::memory_order_relaxed); }

    /// See AbsentPeers.
    struct {
        Count owed = 0;
        std::uint64_t posted_at_last_wake = 0;
        bool has_answered = false;
        bool is_listed = false;
    } replies;
    /// Saves a lookup when consecutive messages share a context.
    MatchQueues* recent_queues = nullptr;
    /// Where the peer's next `more` packet goes: to one of these.
    Receive* filling_receive = nullptr;
    UnexpectedMessage* filling_unexpected = nullptr;
    /// Made with its first large message, if it is on this node.
    std::unique_ptr<Tuners> tuners;
    /// Of the last pipelined copy to it, where ranks take turns on the CPUs. The first guess is a high one.
    double nanoseconds_per_mib = 1e6;
    bool knows_we_are_congested = false;
    /// How many contexts have match queues for it.
    int contexts = 0;

private:
    bool count_network_packet(Posted answer);
    bool should_read_next(PacketKind kind) const;
    Count piece_bytes(PacketKind kind, const Payload& payload) const;

    transport::Transport& transport_;
    transport::Endpoint& endpoint_;
    transport::shm::ShmEndpoint* shm_;
    Channel& channel_;
    Counters& counters_;
    std::atomic<bool> said_congested_ = false;
    const std::atomic<bool>& congested_;
    Count fragment_bytes_;
    Count eager_limit_;
    bool is_self_;
    Count one_packet_limit_ = shm_ && !is_self_ ? std::min(fragment_bytes_, eager_limit_) : -1;
    SendQueue queue_{*this};
    ProcessName name_;
    std::uint64_t accesses_ = 0;
    std::uint64_t network_packets_sent_ = 0;
    std::uint64_t network_packets_received_ = 0;
    bool is_lost_ = false;
};

} // namespace tutti::engine
