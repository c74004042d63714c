#pragma once

#include "mpi/communicator.hpp"

namespace tutti::mpi {

/// Meets the process at the other end of a stream socket, and leaves nothing in the socket. `self` is MPI_COMM_SELF.
/// Null if that process runs on another host.
Ref<Communicator> join(Communicator& self, int socket);

} // namespace tutti::mpi
