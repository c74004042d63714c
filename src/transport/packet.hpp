#pragma once

#include "base/error.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace tutti::transport {

/// What a packet is for. engine/protocol/protocol.hpp tells how they follow one another.
enum class PacketKind : std::uint8_t {
    whole,
    begin,
    more,
    rts,
    cts,
    data,
    put_done,
    get_rest,
    get_done,
    cts_for_ipc,
    ipc_export,
    withdraw,
    withdrawn,
    congestion,
    revoke,
    agreement,
    barrier_passed,
    // The rest are the shared-memory transport's own.
    ring_opened,   ///< later packets of this sender come through a ring
    ring_recalled, ///< its reader wants it back
    ring_closed,   ///< they come through the inbox again, once those in the ring have been read
};

struct Header {
    std::uint64_t context = 0;
    std::int32_t tag = 0;
    std::uint16_t digest = 0;
    PacketKind kind = PacketKind::whole;
};

/// A packet as it arrived. The payload lies in the transport's memory, until the packet is released.
struct Packet {
    Header header;
    std::span<const std::byte> payload;

    template <typename Body>
    Body body() const {
        Body value{};
        if (payload.size() != sizeof value)
            fail(ErrorClass::intern, "a packet of kind {} has {} bytes, not {}", static_cast<int>(header.kind),
                 payload.size(), sizeof value);
        std::memcpy(&value, payload.data(), sizeof value);
        return value;
    }
};

} // namespace tutti::transport
