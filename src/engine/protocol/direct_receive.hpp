#pragma once

#include "engine/channel.hpp"
#include "engine/peer.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/progress.hpp"
#include "engine/protocol/payload.hpp"

namespace tutti::engine {

/// The fast path of a blocking receive: watches the sender's ring for a moment and, if the next packet is a whole
/// message that is wanted, has `take(packet)` read it there. False if not, or if that declines: it must go the general
/// way.
template <typename Take>
[[gnu::always_inline]] inline bool try_read_at_once(MatchQueues& from, int tag, Take take) {
    constexpr int patience = 128;

    if (from.peer.is_on_network())
        return false;
    transport::shm::Reader& ring = from.peer.shm()->ring();
    if (!ring.is_open() || !from.unexpected.empty() || !from.posted.empty() || !from.context.posted_for_any().empty() ||
        is_round_due())
        return false;
    const transport::shm::Slot* slot = ring.peek();
    if (!slot && !from.peer.channel().is_at_rest())
        return false;
    for (int rounds = 0; !slot; ++rounds) {
        if (rounds == patience)
            return false;
        relax_cpu_briefly();
        slot = ring.peek();
    }
    const Packet packet = ring.packet_in(*slot);
    const Header& header = packet.header;
    if (header.kind != PacketKind::whole || header.context != from.id || (header.tag != tag && tag != any_tag) ||
        !take(packet))
        return false;
    ring.pop(*slot);
    return true;
}

[[gnu::always_inline]] inline bool try_receive_at_once(MatchQueues& from, int tag, const Payload& payload,
                                                       Envelope& envelope) {
    return try_read_at_once(
        from, tag, [&](const Packet& packet) __attribute__((always_inline)) {
            if (std::ssize(packet.payload) > payload.size())
                return false;
            payload.write(0, packet.payload);
            envelope = {from.peer.name(), packet.header.tag, packet.header.digest, std::ssize(packet.payload)};
            return true;
        });
}

} // namespace tutti::engine
