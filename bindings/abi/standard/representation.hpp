#pragma once

#include "abi/integer_handles.hpp"

#include <cstring>
#include <string_view>

namespace tutti::abi {

constexpr std::string_view library_version() {
    return "Tutti " TUTTI_VERSION ", with the standard ABI";
}

inline Count status_bytes(const MPI_Status& status) {
    Count bytes = 0;
    std::memcpy(&bytes, status.MPI_internal, sizeof bytes);
    return bytes;
}

inline void set_status_bytes(MPI_Status& status, Count bytes) {
    std::memcpy(status.MPI_internal, &bytes, sizeof bytes);
}

inline bool status_cancelled(const MPI_Status& status) {
    return status.MPI_internal[2] != 0;
}

inline void set_status_cancelled(MPI_Status& status, bool cancelled) {
    status.MPI_internal[2] = cancelled ? 1 : 0;
}

} // namespace tutti::abi
