// A seeded random mix of all kinds of calls. Every rank draws the same steps, and checks what it is given.
#pragma once

#include "harness.h"

enum { most_ranks = 8, most_requests = 2 * most_ranks };

/// One step, on one communicator. Its requests may stay pending during any number of later steps.
typedef struct Step {
    int number;
    MPI_Comm comm;
    int rank;
    int size;
    /// Random numbers for the step's own choices, the same in all its ranks.
    unsigned dice;
    int count;
    /// Each has room for `count` ints from every rank, twice over. `out` is filled, and `in` is zeros.
    int* out;
    int* in;
    MPI_Request requests[most_requests];
    int request_count;
    /// Runs once the requests are complete, if it is set.
    void (*check)(const struct Step* step);
    int root;
} Step;

static inline int roll(Step* step, int sides) {
    const int face = (int)(step->dice % sides);
    step->dice /= sides;
    return face;
}

static inline MPI_Request* add_request(Step* step) {
    return &step->requests[step->request_count++];
}

static inline int next_rank(const Step* step) {
    return (step->rank + 1) % step->size;
}

static inline int previous_rank(const Step* step) {
    return (step->rank + step->size - 1) % step->size;
}

/// What a rank has at that place of `out`.
static inline int value_at(const Step* step, int rank, int index) {
    return step->number * 7 + rank * 1000 + index % 997;
}

/// `count` ints at `values` are the rank's from `first` on.
void check_block(const Step* step, const int* values, int rank, int first);
/// `in` starts with the previous rank's `out`.
void check_ring(const Step* step);

void send_round_ring(Step* step);
void send_with_gaps(Step* step);
void send_partitions(Step* step);
void exchange_sparsely(Step* step);

void broadcast(Step* step);
void reduce(Step* step);
void scan(Step* step);
void gather(Step* step);
void transpose(Step* step);
void shift_on_grid(Step* step);

void use_window(Step* step);
void use_file(Step* step);
void use_symmetric_memory(Step* step);
void spawn_child(Step* step);
/// The other end of that.
void serve_parents(MPI_Comm parents);
