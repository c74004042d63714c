#pragma once

#include <span>

namespace tutti::mpi {

/// MPI_Dims_create. Fills the zeros in `lengths`, largest first, so that the product is `processes` and the largest and
/// smallest of them differ least. Among equals it takes the one whose smaller lengths are largest.
void balance_dimensions(int processes, std::span<int> lengths);

} // namespace tutti::mpi
