#pragma once

#include "generated/mpi.h"

namespace tutti::abi {

/// What MPI_COMM_DUP_FN and its like do.
inline int duplicate_attribute(void* value, void* copy, int* copied) {
    *static_cast<void**>(copy) = value;
    *copied = 1;
    return MPI_SUCCESS;
}

} // namespace tutti::abi
