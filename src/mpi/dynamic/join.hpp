#pragma once

#include "mpi/comm/communicator.hpp"
#include "registry/message_stream.hpp"

namespace tutti::mpi {

/// Goes ahead of each text on the socket.
struct Preamble {
    std::uint64_t mark = mix(registry::protocol_version, 0x6a6f696e);
    std::uint32_t length = 0;

    static auto wire(auto& self) { return std::tie(self.mark, self.length); }
};

/// Gives the other end's text for ours.
std::string swap_over(int socket, const std::string& text);

/// Meets the process at the other end of a stream socket, and leaves nothing in the socket. `self` is MPI_COMM_SELF.
/// Null if that process runs on another host.
Ref<Communicator> join(Communicator& self, int socket);

} // namespace tutti::mpi
