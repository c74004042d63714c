// A flag that the ranks of one node reach without calling MPI.
#pragma once

#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    MPI_Win win;
    atomic_int* value;
} Flag;

/// It starts as 0.
static inline Flag share_flag(void) {
    Flag flag;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_allocate_shared(sizeof(atomic_int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &flag.value, &flag.win);
    *flag.value = 0;
    MPI_Win_shared_query(flag.win, 0, &size, &unit, &flag.value);
    MPI_Barrier(MPI_COMM_WORLD);
    return flag;
}

static inline void await_flag(Flag flag, int least) {
    while (*flag.value < least)
        sched_yield();
}

static inline void free_flag(Flag* flag) {
    MPI_Win_free(&flag->win);
}
