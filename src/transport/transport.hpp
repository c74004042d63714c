#pragma once

#include "base/process_name.hpp"
#include "transport/endpoint.hpp"

namespace tutti::transport {

/// The engine, as a transport sees it.
class Recipient {
public:
    virtual void deliver(ProcessName from, const Packet& packet) = 0;
    /// Where the payload of the sender's next packet is bound, so that it can be read straight there; or null.
    /// The packet is then delivered as any other, with its payload in that place.
    virtual std::byte* landing_place(Header header, std::size_t bytes) = 0;
    /// A peer has let go of this process, so its endpoint may now be released.
    virtual void on_disconnect() {}

protected:
    ~Recipient() = default;
};

/// Shared memory, TCP or libfabric, for one channel.
///
/// A peer that cannot be reached, or whose connection breaks, makes a poll throw. Where failures are survived, it
/// first waits for a while to be told that the peer is lost.
class Transport {
public:
    /// What arm() gives if a poll has work now.
    static constexpr int is_busy = -1;
    /// What it gives if all work rings the process's doorbell.
    static constexpr int rings_doorbell = -2;

    virtual ~Transport() = default;

    /// The most that any of its endpoints can do.
    virtual Capabilities capabilities() const = 0;

    virtual Endpoint& endpoint_to(ProcessName peer) = 0;
    /// Gives up an endpoint on which nothing waits, and loses no packet. False if it must stay for now.
    virtual bool try_release(ProcessName peer, bool has_ended) = 0;
    /// For a peer that has ended: delivers what has come from it, and nothing ever after. Pending operations are
    /// cancelled, and no loan or landing place stays in use. Nothing is posted to it again.
    virtual void lose(ProcessName peer, Recipient& recipient) = 0;

    /// Empty if the memory cannot be registered.
    virtual Registration register_memory(std::span<std::byte> /*memory*/, Access /*access*/) { return {}; }

    /// Delivers packets and completions. True if anything happened.
    virtual bool poll(Recipient& recipient) = 0;
    /// Whether work is under way that nothing may announce: operations, packets held back, a connection being made.
    virtual bool has_backlog() const = 0;
    /// For when the process may soon stop polling for good. If true, its last packets are safe only once there is no
    /// backlog.
    virtual bool say_farewell() { return false; }
    /// Readies for a sleep, and gives a descriptor that becomes readable when a poll has work.
    virtual int arm() = 0;
};

} // namespace tutti::transport
