#pragma once

#include <mpi.h>
#include <stdint.h>

extern uintptr_t alias_offset;

static inline void* alias(const void* buffer) {
    return (void*)((uintptr_t)buffer + (buffer && buffer != MPI_IN_PLACE ? alias_offset : 0));
}
