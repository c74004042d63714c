#pragma once

#include "engine/channel.hpp"
#include "engine/peer.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/progress.hpp"
#include "engine/protocol/payload.hpp"

namespace tutti::engine {

/// The fast path of a blocking receive: watches the sender's ring for a moment, and takes the next packet straight
/// from it if that is the whole message wanted. False if the message must be received the general way.
[[gnu::always_inline]] inline bool try_receive_at_once(MatchQueues& from, int tag, const Payload& payload,
                                                       Envelope& envelope) {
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
    const auto [header, data] = ring.packet_in(*slot);
    if (header.kind != PacketKind::whole || header.context != from.id || (header.tag != tag && tag != any_tag) ||
        std::ssize(data) > payload.size())
        return false;
    payload.write(0, data);
    envelope = {from.peer.name(), header.tag, header.digest, std::ssize(data)};
    ring.pop(*slot);
    return true;
}

} // namespace tutti::engine
