#pragma once

#include "abi/integer_handles.hpp"

#include <string_view>

namespace tutti::abi {

/// Avoids the words "MPICH Version:", after which PETSc demands the version that it was built with.
constexpr std::string_view library_version() {
    return "Tutti " TUTTI_VERSION ", with the ABI of MPICH";
}

inline Count status_bytes(const MPI_Status& status) {
    return Count{status.bytes_high_and_cancelled >> 1} << 32 | status.bytes_low;
}

inline bool status_cancelled(const MPI_Status& status) {
    return (status.bytes_high_and_cancelled & 1U) != 0;
}

inline void set_status_bytes(MPI_Status& status, Count bytes) {
    status.bytes_low = static_cast<unsigned>(bytes);
    status.bytes_high_and_cancelled = static_cast<unsigned>(bytes >> 32) << 1 | (status.bytes_high_and_cancelled & 1U);
}

inline void set_status_cancelled(MPI_Status& status, bool cancelled) {
    status.bytes_high_and_cancelled = (status.bytes_high_and_cancelled & ~1U) | (cancelled ? 1U : 0U);
}

} // namespace tutti::abi
