#pragma once

#include "base/intrusive_list.hpp"
#include "engine/counters.hpp"
#include "engine/protocol/payload.hpp"
#include "engine/protocol/protocol.hpp"
#include "transport/shm/reader.hpp"
#include "transport/shm/writer.hpp"

namespace tutti::engine {

class Channel;
class Peer;
class Receive;
struct UnexpectedMessage;
struct MatchQueues;

/// Whether a ring's writer has said that it is done, or has just gone.
enum class RingEnd : std::uint8_t { closed, abandoned };

/// Something that waits for room on the way to a peer.
class Outgoing {
public:
    /// Sends what fits. True once nothing is left.
    virtual bool try_flush(Peer& peer) = 0;
    /// Follows a try_flush that left nothing, once this is out of the queue.
    virtual void flushed() = 0;
    /// Comes in place of that if the peer is lost.
    virtual void dropped() { flushed(); }

    ListLink<Outgoing> link;

protected:
    ~Outgoing() = default;
};

/// Another process, or this one, as a channel knows it. It is made when the two first talk.
class Peer {
public:
    using Queue = IntrusiveList<Outgoing, &Outgoing::link>;

    /// Packets go through `link` if there is one, and otherwise through shared memory. A peer on another node has
    /// an address with no inbox.
    Peer(Channel& channel, ProcessName name, const transport::shm::Address& address, transport::Link* link);
    Peer(const Peer&) = delete;
    Peer& operator=(const Peer&) = delete;

    ProcessName name() const { return name_; }
    Channel& channel() const { return channel_; }
    Counters& counters() const { return counters_; }

    /// Sends bytes `offset` to `offset + bytes` of a payload as one packet. False if there is no room now.
    [[gnu::always_inline]] bool try_send(Header header, const Payload& payload, Count offset, Count bytes) {
        if (link_) [[unlikely]]
            return try_send_by_link(header, payload, offset, bytes, Haste::now);
        return writer_.try_send(header, bytes, [&](std::span<std::byte> out) { payload.export_to(offset, out); });
    }
    bool try_send(Header header, const Notice& notice) {
        return try_send(header, {&notice, sizeof notice}, 0, sizeof notice);
    }
    /// The two ways that a packet can take.
    transport::shm::Writer& writer() { return writer_; }
    bool try_send_by_link(Header header, const Payload& payload, Count offset, Count bytes, Haste haste);
    /// Sends as many further pieces of a payload as there is room for. True once it has no more need of the payload.
    bool try_send_rest(Header header, const Payload& payload, Count& sent);

    /// The ring through which the peer sends to us, once it has opened one.
    transport::shm::Reader& ring() { return ring_; }
    void open_ring(const transport::shm::RingOffer& offer, memory::SharedArena& arena);
    /// Frees that ring.
    void free_ring(memory::SharedArena& arena, RingEnd end);
    /// Gives up the ring to the peer. False if anything here still needs the peer.
    bool try_close(bool has_ended);

    /// Drops all that waits to go to a peer that has died, and all that is sent to it later.
    void lose();
    bool is_lost() const { return is_lost_; }

    void count_received_packet();
    /// Takes its packets out of this process's balance, as the launcher takes out those of a process that is lost.
    void write_off_packets();

    /// Wakes the peer if it sleeps. Call it after writing shared memory that the peer may be waiting on.
    void wake() { writer_.doorbell().ring(); }
    bool is_congested() const { return congested_.load(std::memory_order_relaxed); }
    /// A peer on a network says so in a packet.
    void set_congested(bool is_congested) { said_congested_.store(is_congested, std::memory_order_relaxed); }
    bool is_on_network() const { return link_ != nullptr; }
    void wake_progress_thread() {
        if (!link_)
            writer_.doorbell().progress_thread.wake();
    }
    /// Whether it has long nonblocking operations, and has been sent anything since this last said so.
    bool has_news_for_transfers();
    /// Counts as sending it something.
    void note_news() { packets_at_news_ = writer_.packets_sent() - 1; }
    bool is_computing() const { return writer_.doorbell().is_computing.load(std::memory_order_relaxed); }

    /// The largest payload that travels as one packet.
    Count fragment_bytes() const { return fragment_bytes_; }
    /// Whether a message of this size may leave before its receive is posted.
    bool takes_eagerly(Count bytes) const { return is_within_eager_limit(bytes) && !is_congested(); }
    bool takes_as_one_packet(Count bytes) const { return bytes <= one_packet_limit_ && !is_congested(); }
    bool is_within_eager_limit(Count bytes) const { return bytes <= eager_limit_; }
    bool is_in_order_queue_empty() const { return in_order_.empty(); }

    /// Sends `item` after every earlier one: now, or as progress finds room.
    void send_in_order(Outgoing& item);
    /// Sends the data of a matched message. It yields to all else, so no envelope or reply waits behind megabytes.
    void send_in_background(Outgoing& item);
    Queue& background() { return background_; }
    void notify(Header header, const Notice& notice);

    bool may_be_pulled() const { return may_be_pulled_; }
    /// Reads the peer's memory. False if the kernel refuses, after which it is not asked again.
    bool try_pull(std::uint64_t address, std::span<std::byte> to);
    /// Writes it, likewise.
    bool try_place(std::uint64_t address, std::span<std::byte> from);

    /// Retries the waiting items. True if none is left, and the peer is then to leave the channel's backlog.
    bool flush();
    /// Wraps round, so it serves only to tell whether anything has been sent since it was last read.
    std::uint64_t packets_sent() const { return writer_.packets_sent() + link_packets_; }

    ListLink<Peer> backlog_link;
    /// See AbsentPeers.
    struct {
        Count owed = 0;
        bool has_answered = false;
        bool is_listed = false;
    } replies;
    /// Saves a lookup when consecutive messages share a context.
    MatchQueues* recent_queues = nullptr;
    /// Where the peer's next `more` packet goes: to one of these.
    Receive* filling_receive = nullptr;
    UnexpectedMessage* filling_unexpected = nullptr;
    bool knows_we_are_congested = false;
    /// How many contexts have match queues for it.
    int contexts = 0;

private:
    Count piece_bytes(PacketKind kind, const Payload& payload) const;
    void enqueue(Queue& queue, Outgoing& item);
    bool flush(Queue& queue);

    transport::shm::Writer writer_;
    transport::shm::Reader ring_;
    transport::Link* link_;
    Channel& channel_;
    Counters& counters_;
    std::atomic<bool> said_congested_ = false;
    const std::atomic<bool>& congested_;
    std::uint64_t link_packets_ = 0;
    std::uint64_t link_packets_received_ = 0;
    Count fragment_bytes_;
    Count eager_limit_;
    Count one_packet_limit_ = std::min(fragment_bytes_, eager_limit_);
    Queue in_order_;
    Queue background_;
    ProcessName name_;
    memory::Mapping ring_memory_;
    Count ring_offset_ = 0;
    std::uint64_t packets_at_news_ = 0;
    bool may_be_pulled_ = !link_;
    bool is_listed_ = false;
    bool is_lost_ = false;
};

} // namespace tutti::engine
