#pragma once

#include "base/numbers.hpp"
#include "base/pool.hpp"
#include "transport/network.hpp"

// How a message travels. Packets between two processes keep their order.
//
//   small          whole ------------------------->
//   eager          begin, more, more, ... -------->   no other envelope comes between them
//   rendezvous     rts --------------------------->   large or synchronous, or the receiver is congested
//                  <--------------------------- cts   once a receive has matched
//                  data, data, ... --------------->   whenever nothing else is waiting to go
//                  <------------------------ invite   if the receiver has begun to compute since it cleared
//                  placed, ... ------------------>   in place of data written straight to a computing receiver
//                  <------------------------ pulled   if the receiver has fetched the data itself: see
//                  RendezvousReceive stopped ----------------------->   unless all data had already gone
//   cancellation   withdraw ---------------------->   of an announced message
//                  <--------------------- withdrawn   unless a receive has matched it
//   flow control   <-------------------- congestion   over a network; on one node it is a flag in the doorbell
//   barriers       barrier_passed ---------------->   ahead of the first message since; see mpi::PendingBarrier
//   revocation     revoke ------------------------>   of the context in its header
//   agreement      see Agreement
//
// whole, begin and rts are envelopes: their header has the context, tag and digest. A transfer under way is known
// to the other side by a token, its index in a table. The header of data has the receive's token in place of a tag.
namespace tutti::engine {

using transport::Haste;
using transport::Header;
using transport::Packet;
using transport::PacketKind;

constexpr bool is_envelope(PacketKind kind) {
    return kind == PacketKind::whole || kind == PacketKind::begin || kind == PacketKind::rts;
}

/// The most that one system call moves between two processes. It is small enough that a process that comes back from
/// its computation soon takes over, as the way through shared memory is the quicker one.
inline constexpr Count kernel_copy_bytes = 256 * kib;

/// The body of every packet that carries no user data. Each kind uses the fields that it needs.
struct Notice {
    /// In an announcement's receive_token: the message would have been sent eagerly but for congestion.
    static constexpr Index held_back = 1;

    bool is_held_back() const { return send_token && receive_token == held_back; }

    Count bytes = 0;
    Index send_token = 0;
    Index receive_token = 0;
    /// Of an announced message's data, if that is contiguous; or of the buffer in which its sender may place it.
    std::uint64_t address = 0;
};

} // namespace tutti::engine
