#pragma once

#include "mpi/thread_level.hpp"

namespace tutti::mpi::check {

/// From now on, reports the calls that break the level which MPI_Init_thread granted to this thread.
void watch_thread_level(ThreadLevel level);

} // namespace tutti::mpi::check
