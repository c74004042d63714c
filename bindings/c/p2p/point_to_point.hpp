#pragma once

#include "c/p2p/envelope.hpp"
#include "mpi/p2p/receive.hpp"
#include "mpi/p2p/send.hpp"

namespace tutti::c {

[[gnu::always_inline]] inline mpi::Outbound outbound(const Communicator& on, const void* data, Count count,
                                                     MPI_Datatype type, int dest, int tag, const char* name = "buf") {
    return {buffer(data, count, type, name), peer(on, dest), send_tag(tag)};
}

[[gnu::always_inline]] inline mpi::Inbound inbound(const Communicator& on, const void* data, Count count,
                                                   MPI_Datatype type, int source, int tag, const char* name = "buf") {
    return {buffer(data, count, type, name), source_peer(on, source), receive_tag(tag)};
}

/// new_handle, less the note of its origin, which a checked send or receive keeps itself.
[[gnu::always_inline]] inline MPI_Request transfer_handle(const Ref<mpi::Request>& request) {
    return abi::handle_of<Kind::request>(request->make_handle());
}

} // namespace tutti::c
