#pragma once

#include "check.h"

#include <mpi.h>

#define WORLD MPI_COMM_WORLD
#define SCENARIO(name)                                                                                                 \
    { #name, name }

struct Scenario {
    const char* name;
    void (*run)(void);
};

/// Each program's list, which ends with an empty entry. Its first argument picks one, to run between init and finalize.
extern const struct Scenario scenarios[];
extern int rank;
extern int size;
extern char* program;
