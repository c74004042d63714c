// Memory of every kind for the tests, which reach it through the driver alone.
#pragma once

#include "harness.h"

#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

#ifdef ON_HIP
#include "on_hip.h"
#else
#include "on_cuda.h"
#endif

/// Element i is first + i * step.
static inline int* series(Kind kind, int count, int first, int step) {
    const size_t bytes = count * sizeof(int);
    int* values = malloc(bytes);
    for (int i = 0; i < count; i++)
        values[i] = first + i * step;
    if (kind == PAGEABLE)
        return values;
    int* made = allocate(kind, bytes);
    copy_and_wait(made, values, bytes);
    free(values);
    return made;
}

static inline void discard(Kind kind, int* memory) {
    if (kind == PAGEABLE)
        free(memory);
    else
        release(kind, memory);
}

/// Checks every `spacing`th element.
static inline void expect_series(const int* memory, int count, int spacing, int first, int step) {
    const size_t bytes = ((size_t)(count - 1) * spacing + 1) * sizeof(int);
    int* values = malloc(bytes);
    copy_and_wait(values, memory, bytes);
    for (int i = 0; i < count; i++)
        if (values[(size_t)i * spacing] != first + i * step)
            CHECK_EQ(values[(size_t)i * spacing], first + i * step);
    free(values);
}
