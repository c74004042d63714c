#include "abi/attribute_callbacks.hpp"

/// MPICH's MPI_COMM_DUP_FN, MPI_TYPE_DUP_FN and MPI_WIN_DUP_FN.
int MPIR_Dup_fn(int /*object*/, int /*key*/, void* /*state*/, void* value, void* copy, int* copied) {
    return tutti::abi::duplicate_attribute(value, copy, copied);
}
