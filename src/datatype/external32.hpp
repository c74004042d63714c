#pragma once

#include "datatype/buffer.hpp"

#include <span>

// The portable representation of MPI 5.0, 15.5.2: big-endian and unpadded, with 4 bytes to a long, 2 to a wide
// character and IEEE quadruple precision for a long double. An integer that is too wide keeps its low bytes.
namespace tutti::datatype {

/// The bytes that one element takes in external32.
inline Count external_size(const Datatype& type) {
    return type.signature().total().external_bytes;
}

/// Converts as many of the buffer's predefined elements as fit in `external`. Returns their native size in bytes.
Count pack_external(const Buffer& from, std::span<std::byte> external);
/// The reverse of pack_external.
Count unpack_external(std::span<const std::byte> external, const Buffer& to);

} // namespace tutti::datatype
