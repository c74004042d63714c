#pragma once

#include "base/intrusive_list.hpp"
#include "engine/protocol.hpp"
#include "transport/shm/reader.hpp"
#include "transport/shm/writer.hpp"

namespace tutti::engine {

class Peer;
class Receive;
struct Arrival;
struct Lane;

/// Something that waits for room on the way to a peer.
class Outgoing {
public:
    /// Sends what fits. True once nothing is left.
    virtual bool try_flush(Peer& peer) = 0;
    /// Follows a try_flush that left nothing, once this is out of the queue.
    virtual void flushed() = 0;

    ListLink<Outgoing> link;

protected:
    ~Outgoing() = default;
};

/// Another process, or this one, as the engine knows it. It is made when the two first talk.
class Peer {
public:
    Peer(ProcessName name, const transport::shm::Address& address);
    Peer(const Peer&) = delete;
    Peer& operator=(const Peer&) = delete;

    ProcessName name() const { return name_; }
    transport::shm::Writer& writer() { return writer_; }
    /// The ring through which the peer sends to us, once it has opened one.
    transport::shm::Reader& ring() { return ring_; }
    void open_ring(const transport::shm::RingOffer& offer, os::SharedArena& arena);

    /// Wakes the peer if it sleeps. Call it after writing shared memory that the peer may be waiting on.
    void wake() { writer_.doorbell().ring(); }
    bool is_congested() const { return writer_.doorbell().congested.load(std::memory_order_relaxed); }

    /// The largest payload that travels as one packet.
    Count fragment_bytes() const { return fragment_bytes_; }
    /// Whether a message of this size may leave before its receive is posted.
    bool takes_eagerly(Count bytes) const { return bytes <= eager_limit_ && !is_congested(); }
    bool is_in_order_queue_empty() const { return in_order_.empty(); }

    /// Sends `item` after every earlier one: now, or as progress finds room.
    void send_in_order(Outgoing& item);
    /// Sends the data of a matched message. It yields to all else, so no envelope or reply waits behind megabytes.
    void send_in_background(Outgoing& item);
    void notify(Header header, const Notice& notice);

    /// Retries every peer's waiting items. True if anything left.
    static bool flush_all();
    static bool is_any_waiting() { return first_waiting != nullptr; }

    /// Saves a lookup when consecutive messages share a context.
    Lane* recent_lane = nullptr;
    /// Where the peer's next `more` packet goes: to one of these.
    Receive* filling_receive = nullptr;
    Arrival* filling_arrival = nullptr;

private:
    using Queue = IntrusiveList<Outgoing, &Outgoing::link>;

    void enqueue(Queue& queue, Outgoing& item);
    bool flush(Queue& queue);

    transport::shm::Writer writer_;
    transport::shm::Reader ring_;
    Count fragment_bytes_;
    Count eager_limit_;
    Queue in_order_;
    Queue background_;
    ProcessName name_;
    os::Mapping ring_memory_;
    bool is_listed_ = false;
    Peer* next_waiting_ = nullptr;

    static inline Peer* first_waiting = nullptr;
};

} // namespace tutti::engine
