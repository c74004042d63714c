#pragma once

#include "mpi/p2p/receive.hpp"
#include "mpi/p2p/send.hpp"

// A send and a receive at once. They may share one buffer, which the received message then replaces.
namespace tutti::mpi {

enum class Buffers : std::uint8_t { separate, shared };

void exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers, Status& status);
Ref<Request> start_exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers);

/// Runs the send and `in` side by side, from a copy of the data if they share a buffer. The caller reports on `in`.
engine::Task send_beside(engine::Receive& in, Communicator& on, Outbound message, Inbound wanted, Buffers buffers,
                         SendMode mode, std::uint16_t digest);

} // namespace tutti::mpi
