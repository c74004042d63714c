#pragma once

#include "mpi/request.hpp"

namespace tutti::mpi {
class Communicator;
struct Inbound;
struct Outbound;
enum class Buffers : std::uint8_t;
enum class SendMode : std::uint8_t;
} // namespace tutti::mpi

// The checked forms of the point-to-point calls.
namespace tutti::mpi::check {

/// What a deadlock's report says of a send that waits only because it is checked or shuffled.
inline constexpr const char* buffering_hint =
    "a send relies on buffering, which MPI does not promise and this run withholds: post the receive first, or use "
    "MPI_Sendrecv, or MPI_Isend with a later wait";

/// The message must have a receiver.
[[gnu::cold]] void send(Communicator& on, const Outbound& message, SendMode mode);
[[gnu::cold]] Ref<Request> request_send(Communicator& on, const Outbound& message, SendMode mode,
                                        Persistence persistence);

[[gnu::cold]] void receive(Communicator& on, const Inbound& wanted, Status& status);
[[gnu::cold]] Ref<Request> request_receive(Communicator& on, const Inbound& wanted, Persistence persistence);
/// The activity of `request` must be an engine::Receive.
[[gnu::cold]] Ref<Request> watch_receive(const Ref<Request>& request, Communicator& on, const Inbound& wanted);

[[gnu::cold]] void exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers,
                            Status& status);
[[gnu::cold]] Ref<Request> start_exchange(Communicator& on, const Outbound& message, const Inbound& wanted,
                                          Buffers buffers);

} // namespace tutti::mpi::check
