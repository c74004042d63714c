#pragma once

namespace tutti::abi {

/// Where a peer departs from the standard in a way that its programs rely on. Each ABI's quirks.hpp names its own.
struct Quirks {
    /// One buffer passed as both sendbuf and recvbuf of a collective stands for MPI_IN_PLACE.
    bool accepts_aliased_buffers = false;
    /// A reduction by a predefined operation takes MPI_BYTE for MPI_UNSIGNED_CHAR.
    bool takes_bytes_for_numbers = false;
    /// An object that has only the default error handler raises its errors as a call with no object does.
    bool unset_handlers_follow_world = false;
    /// The peer's header lacks the constants and types that came after MPI 4.0, so the library must not promise them.
    bool header_predates_4_1 = false;
};

} // namespace tutti::abi
