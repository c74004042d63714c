#pragma once

// Everything that differs between the ABIs. The build puts one of abi/{standard,openmpi,mpich} on the include path.
// Besides MPI's types and constants, it brings:
//
//   Handle<K>                   the ABI's type for handles of kind K
//   index_of<K>(handle)         0 for the null handle, invalid_index for one that is visibly invalid
//   handle_of<K>(index)
//   to_fortran<K>(index), from_fortran<K>(integer)
//   status_bytes(status), status_cancelled(status), set_status_bytes(status, n), set_status_cancelled(status, flag)
//   library_version()
#include "representation.hpp"

#include <optional>

namespace tutti::abi {

inline constexpr ErrorClass last_error_class = ErrorClass::revoked;

/// A class that came from another process may hold any number.
constexpr int error_code(ErrorClass error_class) {
    const bool is_known = error_class >= ErrorClass::success && error_class <= last_error_class;
    return error_codes[static_cast<int>(is_known ? error_class : ErrorClass::unknown)];
}

/// Nothing if the code is not that of a predefined class.
constexpr std::optional<ErrorClass> error_class(int code) {
    for (int each = 0; each <= static_cast<int>(last_error_class); ++each)
        if (error_codes[each] == code)
            return static_cast<ErrorClass>(each);
    return std::nullopt;
}

} // namespace tutti::abi
