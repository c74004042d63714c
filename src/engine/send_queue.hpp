#pragma once

#include "base/intrusive_list.hpp"

namespace tutti::engine {

class Peer;

/// Something that waits for room on the way to a peer.
class Outgoing {
public:
    /// Posts what it can. True once it is to leave the queue.
    virtual bool try_flush(Peer& peer) = 0;
    /// Follows that, once this is out of the queue.
    virtual void flushed() = 0;
    /// Comes in place of that if the peer is lost.
    virtual void dropped() { flushed(); }

    ListLink<Outgoing> link;

protected:
    ~Outgoing() = default;
};

/// What waits to go to one peer. While there is any, the queue is in its channel's backlog, and progress retries it.
class SendQueue {
public:
    explicit SendQueue(Peer& peer) : peer_(peer) {}

    /// Whether a packet that left now would overtake one that must come first.
    bool has_any_in_order() const { return !in_order_.empty(); }
    bool is_in_backlog() const { return is_in_backlog_; }

    /// Sends `item` after every earlier one: now, or as progress finds room.
    void send_in_order(Outgoing& item);
    /// For the data of a matched message. It yields to all else, so no envelope or reply waits behind megabytes.
    void send_in_background(Outgoing& item) { enqueue(background_, item); }

    /// Retries the items. True if none is left, and the queue is then to leave the backlog.
    bool flush();
    /// For a peer that is lost.
    void drop_all();

    Peer& peer() const { return peer_; }
    ListLink<SendQueue> backlog_link;

private:
    using Items = IntrusiveList<Outgoing, &Outgoing::link>;

    void enqueue(Items& items, Outgoing& item);
    bool flush(Items& items);

    Items in_order_;
    Items background_;
    Peer& peer_;
    bool is_in_backlog_ = false;
};

} // namespace tutti::engine
