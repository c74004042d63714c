// Windows of every flavour behind one interface, so that a test runs on them all.
#pragma once

#include "harness.h"

#include <stdlib.h>
#include <string.h>

typedef enum { created, allocated, shared, dynamic, flavor_count } Flavor;

typedef struct {
    MPI_Win win;
    Flavor flavor;
    void* memory;
    /// Each rank's displacement of its first byte.
    MPI_Aint* starts;
} Window;

/// Only then can it have a window of the flavour `shared`.
static inline int world_is_on_one_node(void) {
    MPI_Comm node;
    int size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    return size == world_size;
}

/// The memory starts as zeros, and displacements count bytes.
static inline Window open_window(Flavor flavor, MPI_Aint bytes) {
    Window window = {MPI_WIN_NULL, flavor, NULL, calloc(world_size, sizeof(MPI_Aint))};
    if (flavor == created || flavor == dynamic)
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &window.memory);
    if (flavor == created) {
        MPI_Win_create(window.memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
    } else if (flavor == allocated) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.memory, &window.win);
    } else if (flavor == shared) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.memory, &window.win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
        MPI_Win_attach(window.win, window.memory, bytes);
        MPI_Get_address(window.memory, &window.starts[world_rank]);
    }
    memset(window.memory, 0, bytes);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, window.starts, 1, MPI_AINT, MPI_COMM_WORLD);
    return window;
}

static inline void close_window(Window* window) {
    MPI_Win_free(&window->win);
    if (window->flavor == created || window->flavor == dynamic)
        MPI_Free_mem(window->memory);
    free(window->starts);
}

/// The displacement of a rank's long number `index`.
static inline MPI_Aint cell(const Window* window, int rank, MPI_Aint index) {
    return window->starts[rank] + index * (MPI_Aint)sizeof(long);
}

static inline int right_rank(void) {
    return (world_rank + 1) % world_size;
}

static inline int left_rank(void) {
    return (world_rank + world_size - 1) % world_size;
}

/// Inside a passive epoch: makes everyone's operations visible to everyone's loads.
static inline void settle(const Window* window) {
    MPI_Win_flush_all(window->win);
    MPI_Win_sync(window->win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window->win);
}

/// Defines a test whose body runs once for each flavour, with `w`, a window of `bytes`, and `cells`, its memory.
#define WINDOW_TEST(name, bytes)                                                                                       \
    static void on_window_##name(const Window* w, long* cells);                                                        \
    TEST(name) {                                                                                                       \
        for (Flavor flavor = created; flavor < flavor_count; ++flavor) {                                               \
            if (flavor == shared && !world_is_on_one_node())                                                           \
                continue;                                                                                              \
            Window window = open_window(flavor, bytes);                                                                \
            on_window_##name(&window, window.memory);                                                                  \
            close_window(&window);                                                                                     \
        }                                                                                                              \
    }                                                                                                                  \
    static void on_window_##name(const Window* w, __attribute__((unused)) long* cells)
