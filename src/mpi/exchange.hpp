#pragma once

#include "mpi/receive.hpp"
#include "mpi/send.hpp"

// A send and a receive at once. They may share one buffer, which the received message then replaces.
namespace tutti::mpi {

enum class Buffers : std::uint8_t { separate, shared };

void exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers, Status& status);
Ref<Request> start_exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers);

} // namespace tutti::mpi
