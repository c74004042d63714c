#pragma once

#include "abi/abi.hpp"
#include "mpi/thread_level.hpp"

namespace tutti::c {

/// In the order of mpi::ThreadLevel.
inline constexpr std::array<int, 4> thread_levels{MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                                                  MPI_THREAD_MULTIPLE};

/// Nothing if the number is none of them.
inline std::optional<mpi::ThreadLevel> thread_level_of(int number) {
    for (std::size_t level = 0; level < thread_levels.size(); ++level)
        if (thread_levels[level] == number)
            return static_cast<mpi::ThreadLevel>(level);
    return {};
}

} // namespace tutti::c
