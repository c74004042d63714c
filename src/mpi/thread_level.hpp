#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tutti::mpi {

enum class ThreadLevel : std::uint8_t { single, funneled, serialized, multiple };

/// As info objects spell the levels, in the same order.
inline constexpr std::array<std::string_view, 4> thread_level_names{"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                                                    "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};

} // namespace tutti::mpi
