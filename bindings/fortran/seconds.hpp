#pragma once

#include <bit>
#include <cstdint>

namespace tutti::fortran {

/// A vector register's worth.
using Seconds = std::uint64_t __attribute__((vector_size(16)));

/// What MPI_WTIME and MPI_WTICK return. Open MPI's mpif.h declares them DOUBLE PRECISION, which -fdefault-real-8 makes
/// a real of 16 bytes. Both widths come back in one register, whose lower half is the double. So the upper half is
/// given the wider real's sign, exponent and first 48 bits, and either reading is right.
inline Seconds in_both_widths(double seconds) {
    constexpr std::uint64_t rebias = std::uint64_t{16383 - 1023} << 48;
    const auto bits = std::bit_cast<std::uint64_t>(seconds);
    return Seconds{bits, seconds > 0 ? (bits >> 4) + rebias : 0};
}

} // namespace tutti::fortran
