// Open MPI's predefined attribute callbacks are functions that programs link to.
#include "abi/attribute_callbacks.hpp"

#define TUTTI_ATTRIBUTE_CALLBACKS(prefix, Object)                                                                      \
    int OMPI_C_##prefix##_DUP_FN(Object, int, void*, void* value, void* copy, int* copied) {                           \
        return tutti::abi::duplicate_attribute(value, copy, copied);                                                   \
    }                                                                                                                  \
    int OMPI_C_##prefix##_NULL_COPY_FN(Object, int, void*, void*, void*, int* copied) {                                \
        *copied = 0;                                                                                                   \
        return MPI_SUCCESS;                                                                                            \
    }                                                                                                                  \
    int OMPI_C_##prefix##_NULL_DELETE_FN(Object, int, void*, void*) {                                                  \
        return MPI_SUCCESS;                                                                                            \
    }

TUTTI_ATTRIBUTE_CALLBACKS(MPI, MPI_Comm)
TUTTI_ATTRIBUTE_CALLBACKS(MPI_COMM, MPI_Comm)
TUTTI_ATTRIBUTE_CALLBACKS(MPI_TYPE, MPI_Datatype)
TUTTI_ATTRIBUTE_CALLBACKS(MPI_WIN, MPI_Win)
