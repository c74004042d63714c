#pragma once

#include "base/process_name.hpp"
#include "transport/packet.hpp"

// What the engine asks of a transport that is not shared memory.
namespace tutti::transport {

enum class Haste : std::uint8_t {
    now,
    may_wait, ///< for others to join it, but no longer than the next round of progress
};

/// The way to one process. Packets arrive in the order sent. It connects on first use, and has no room until then.
class Link {
public:
    static constexpr std::size_t max_payload = std::size_t{64} << 10;
    static constexpr std::size_t max_loan = std::size_t{1} << 20;

    virtual bool has_room() = 0;
    /// Needs room. The payload may be reused at once.
    virtual void send(Header header, std::span<const std::byte> payload, Haste haste) = 0;
    /// Needs room. The payload is not copied, and must stay as it is until the link has room again.
    virtual void lend(Header header, std::span<const std::byte> payload) = 0;

protected:
    ~Link() = default;
};

/// The engine, as a network sees it.
class Recipient {
public:
    virtual void deliver(ProcessName from, const Packet& packet) = 0;
    /// Where the payload of the sender's next packet is bound, so that it can be read straight there; or null.
    /// The packet is then delivered as any other, with its payload in that place.
    virtual std::byte* landing_place(Header header, std::size_t bytes) = 0;

protected:
    ~Recipient() = default;
};

/// A peer that cannot be reached, or whose connection breaks, makes progress throw. Where failures are survived, it
/// first waits for a while to be told that the peer is lost.
class Network {
public:
    virtual ~Network() = default;

    virtual Link& link_to(ProcessName peer) = 0;
    /// Gives up a link on which nothing waits. No packet is lost, even if the peer is still sending.
    virtual void drop_link(ProcessName peer) = 0;
    /// For a peer that has ended: delivers what has come from it, and nothing ever after. What was on its way there is
    /// dropped, and no loan or landing place stays in use. The link is not used again.
    virtual void lose(ProcessName peer, Recipient& recipient) = 0;
    /// True if anything happened.
    virtual bool progress(Recipient& recipient) = 0;
    /// Whether progress has work that no descriptor will announce: packets held back, or a connection being made.
    virtual bool has_backlog() const = 0;
    /// Readies for a sleep, and gives a descriptor that becomes readable when progress has work; or -1 if it has now.
    virtual int prepare_to_sleep() = 0;
};

} // namespace tutti::transport
