#pragma once

#include "c/arguments.hpp"
#include "mpi/window/window.hpp"

namespace tutti::c {

using mpi::Window;

/// False for MPI_PROC_NULL. Throws if it is neither that nor a rank of the window.
[[gnu::always_inline]] inline bool is_process(const Window& window, int rank, const char* name = "rank") {
    if (rank >= 0 && rank < window.size()) [[likely]]
        return true;
    if (rank != MPI_PROC_NULL)
        fail(ErrorClass::rank, "{} is {}, but the window has ranks 0 to {}", name, rank, window.size() - 1);
    return false;
}

} // namespace tutti::c
