#pragma once

#include "base/numbers.hpp"
#include "mpi/info/hints.hpp"

// MPI_Alloc_mem and MPI_Free_mem.
namespace tutti::mpi {

/// Never null, even for no bytes.
void* allocate_memory(Count bytes, const Hints& hints);
/// Throws ErrorClass::base unless `memory` is null or a live result of allocate_memory.
void free_memory(void* memory);

} // namespace tutti::mpi
