#pragma once

#include "transport/endpoint.hpp"
#include "transport/shm/reader.hpp"
#include "transport/shm/writer.hpp"

#include <map>

namespace tutti::transport::shm {

/// Marks a RemoteAddress that counts from the start of a block in its process's arena. Its keys are the block's offset
/// and size.
inline constexpr std::uint64_t in_arena = std::uint64_t{1} << 63;
inline bool is_in_arena(const RemoteAddress& remote) {
    return (remote.address & in_arena) != 0;
}

/// The way to a process of this node, and the ring from it. Puts and gets are copies by the kernel, or in the arena by
/// this process.
class ShmEndpoint final : public Endpoint {
public:
    /// A longer copy would keep a process that comes back from its computation from taking over.
    static constexpr Capabilities usual_capabilities{.largest_packet = Writer::max_payload,
                                                     .can_put = true,
                                                     .can_get = true,
                                                     .least_access = 4 * kib,
                                                     .largest_access = 256 * kib};

    ShmEndpoint(ProcessName self, ProcessName peer, const Address& address, const RingPolicy& rings);

    bool has_room() override { return true; }
    Posted send(Header header, std::span<const std::byte> payload, Haste haste) override;
    Posted put(std::span<const std::byte> from, const Registration& local, RemoteAddress to,
               Completion& completion) override;
    Posted get(std::span<std::byte> to, const Registration& local, RemoteAddress from, Completion& completion) override;

    ProcessName peer() const { return peer_; }
    Doorbell& doorbell() const { return writer_.doorbell(); }

    // The fast paths write and read packets in place.

    Writer& writer() { return writer_; }
    /// The ring through which the peer sends, once it has opened one.
    Reader& ring() { return ring_; }
    /// The engine's, which saves it a lookup for each packet of the ring.
    void* user = nullptr;

private:
    friend class ShmTransport;

    /// The kernel is not asked again once it has refused.
    Posted outcome_of(bool has_copied);
    /// Null if it cannot be mapped.
    std::byte* view_of(const RemoteAddress& remote, std::size_t bytes);
    void open_ring(const RingOffer& offer, memory::SharedArena& arena);
    void free_ring(memory::SharedArena& arena, bool may_still_be_written);
    /// Asks for the ring back, if it has carried nothing since the last call.
    void recall_ring_if_idle();

    Writer writer_;
    Reader ring_;
    ProcessName peer_;
    memory::SharedArena* arena_;
    /// Of the peer's blocks, by their keys. A block that has been freed leaves a view of a hole, which costs no memory.
    std::map<std::array<std::uint64_t, most_rails>, memory::Mapping> views_;
    memory::Mapping ring_memory_;
    Count ring_offset_ = 0;
    std::uint64_t traffic_at_last_look_ = 0;
};

} // namespace tutti::transport::shm
