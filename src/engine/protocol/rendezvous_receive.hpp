#pragma once

#include "base/intrusive_list.hpp"
#include "base/recycled.hpp"
#include "engine/protocol/protocol.hpp"

#include <chrono>

namespace tutti::engine {

class Channel;
class Peer;
class Receive;
class RendezvousReceives;

/// The data of an announced message, on its way from the moment that a receive has matched it.
///
/// The sender pushes it, which on one node keeps both cores copying. But a sender that is computing pushes nothing, so
/// after a while the receiver pulls the rest through the kernel. The sender may start to push at any moment: both bring
/// the same bytes, and whichever ends first finishes the receive.
///
/// If it is the receiver that is computing, it lets the sender place the data through the kernel. It then never pulls,
/// since the sender could still be writing when the receive was over.
class RendezvousReceive : public Recycled {
public:
    static void start(Receive& receive, Peer& from, const Notice& rts);

private:
    friend class RendezvousReceives;

    RendezvousReceive(Receive& receive, Peer& from, const Notice& rts);
    /// The address at which the sender may place the data, the first time that the program is found computing; else 0.
    std::uint64_t take_invitation();
    std::byte* place_for(Count offset, std::size_t bytes) const;
    void store(std::span<const std::byte> piece) const;
    void advance(Count bytes);
    bool pull();
    void stop_pulling();
    void finish_receive();
    void close();

    /// Null once pulling has finished it. The rendezvous receive lasts until the sender has stopped pushing.
    Receive* receive_;
    Peer& from_;
    RendezvousReceives& all_;
    Index token_;
    Count bytes_;
    Count pushed_ = 0;
    Count pulled_ = 0;
    /// Of the data in the sender; 0 if it cannot be pulled.
    std::uint64_t address_;
    bool has_invited_ = false;
    ListLink<RendezvousReceive> link_;
};

/// Those of one channel.
class RendezvousReceives {
public:
    explicit RendezvousReceives(Channel& channel) : channel_(channel) {}

    /// Whether any receive has cleared its sender and still lacks data.
    bool is_any_unfinished() const { return unfinished_ > 0; }
    /// For a round of progress that has found every queue empty. True if it pulled anything.
    bool pull_from_absent_senders();

    void lose_all(const Peer& from);

    /// Where the payload of a packet belongs, if it is data that can go straight there.
    std::byte* landing_place(Header header, std::size_t bytes);
    void on_data(const Packet& packet);
    void on_placed(const Notice& notice);
    void on_stopped(const Notice& notice);

private:
    friend class RendezvousReceive;

    RendezvousReceive& with_token(Index token);
    bool overflows_cache() const;
    bool has_stalled();

    Channel& channel_;
    Count unfinished_ = 0;
    Pool<RendezvousReceive> by_token_;
    IntrusiveList<RendezvousReceive, &RendezvousReceive::link_> pullable_;
    /// When progress first found nothing to do after the latest push; zero if it has not yet.
    std::chrono::steady_clock::time_point stalled_since_;
    /// Of all the receives since there last were none.
    Count burst_bytes_ = 0;
};

} // namespace tutti::engine
