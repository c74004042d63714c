// What the tests of collectives share: the three forms of a call, and buffers whose every int is accounted for.
#pragma once

#include "harness.h"

#include <stdlib.h>

enum { UNTOUCHED = -7, MOST_RANKS = 16 };

/// Makes a collective call in a form drawn at random. Half of the calls block, since only those use the node segment.
#define ANY_FORM(blocking, nonblocking, ...)                                                                           \
    do {                                                                                                               \
        MPI_Request request;                                                                                           \
        const int form = random_below(4);                                                                              \
        if (form < 2) {                                                                                                \
            MPI_##blocking(__VA_ARGS__);                                                                               \
        } else if (form == 2 || !HAS_PERSISTENT) {                                                                     \
            MPI_##nonblocking(__VA_ARGS__, &request);                                                                  \
            MPI_Wait(&request, MPI_STATUS_IGNORE);                                                                     \
        } else {                                                                                                       \
            PREPARE(blocking, __VA_ARGS__, MPI_INFO_NULL, &request);                                                   \
            MPI_Start(&request);                                                                                       \
            MPI_Wait(&request, MPI_STATUS_IGNORE);                                                                     \
            MPI_Request_free(&request);                                                                                \
        }                                                                                                              \
    } while (0)

#define HAS_PERSISTENT (MPI_VERSION >= 4)
#if HAS_PERSISTENT
#define PREPARE(name, ...) MPI_##name##_init(__VA_ARGS__)
#else
#define PREPARE(name, ...) (request = MPI_REQUEST_NULL)
#endif

/// A communicator as one process sees it. `peers` is the size of the remote group.
typedef struct {
    MPI_Comm comm;
    int is_inter, side, rank, size, peers;
} Party;

/// The world, or else its first third joined to the rest, if it has ranks enough.
static inline Party make_party(int is_inter) {
    Party party = {.is_inter = is_inter && world_size > 1};
    if (party.is_inter) {
        const int boundary = (world_size + 2) / 3;
        MPI_Comm local;
        party.side = world_rank >= boundary;
        MPI_Comm_split(MPI_COMM_WORLD, party.side, 0, &local);
        MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, party.side ? 0 : boundary, 0, &party.comm);
        MPI_Comm_free(&local);
    } else {
        MPI_Comm_dup(MPI_COMM_WORLD, &party.comm);
    }
    MPI_Comm_rank(party.comm, &party.rank);
    MPI_Comm_size(party.comm, &party.size);
    party.peers = party.is_inter ? world_size - party.size : party.size;
    return party;
}

typedef struct {
    int argument, rank, is_here, is_member;
} Root;

/// A member sends to the root or receives from it. The root of an intracommunicator is one too.
static inline Root draw_root(Party party) {
    const int side = random_below(2);
    const int draw = random_below(1000);
    if (!party.is_inter)
        return (Root){draw % party.size, draw % party.size, draw % party.size == party.rank, 1};
    if (side != party.side)
        return (Root){draw % party.peers, draw % party.peers, 0, 1};
    const int is_here = draw % party.size == party.rank;
    return (Root){is_here ? MPI_ROOT : MPI_PROC_NULL, draw % party.size, is_here, 0};
}

/// Mostly short, but on both sides of each threshold up to `most`, a power of two. To stay quick, larger jobs stop
/// sooner, and reach the highest thresholds through their settings.
static inline int draw_count(int most) {
    int power = 1 << random_below(random_below(3) ? 8 : 18);
    while (power > (world_size > 3 ? most / 8 : most))
        power /= 2;
    return power + random_between(-1, 1);
}

/// Elements of `width` ints each. They lie side by side, or with gaps after a displaced start, or backwards.
typedef struct {
    MPI_Datatype type;
    int width, count, step, start, length;
    int* memory;
    int* base;
} Array;

static inline Array make_array(int layout, int width, int count) {
    const int steps[] = {width, width + 1, -width};
    Array array = {.width = width, .count = count, .step = steps[layout % 3], .start = layout % 3 == 1 ? -3 : 0};
    MPI_Datatype shifted;
    MPI_Type_create_indexed_block(1, width, &array.start, MPI_INT, &shifted);
    MPI_Type_create_resized(shifted, array.start * (MPI_Aint)sizeof(int), array.step * (MPI_Aint)sizeof(int),
                            &array.type);
    MPI_Type_commit(&array.type);
    MPI_Type_free(&shifted);
    array.length = count * abs(array.step) + 8;
    array.memory = malloc(array.length * sizeof(int));
    for (int index = 0; index < array.length; ++index)
        array.memory[index] = UNTOUCHED;
    array.base = array.memory + 4 + (array.step < 0 ? (count - 1) * width : 0);
    return array;
}

static inline int* element(const Array* array, int index) {
    return array->base + array->start + index * array->step;
}

/// Checks an int, and marks it as accounted for.
static inline void take(int* place, int wanted) {
    if (*place != wanted)
        CHECK_EQ(*place, wanted);
    *place = UNTOUCHED;
}

static inline void free_array(Array* array) {
    MPI_Type_free(&array->type);
    free(array->memory);
}

/// Frees an array that was received into, in which nothing may have been written but what has been taken.
static inline void free_checked(Array* array) {
    for (int index = 0; index < array->length; ++index)
        take(&array->memory[index], UNTOUCHED);
    free_array(array);
}

#define ROUNDS_ON_BOTH_KINDS(party, rounds, body)                                                                      \
    for (int is_inter = 0; is_inter < 2; ++is_inter) {                                                                 \
        Party party = make_party(is_inter);                                                                            \
        for (int round = 0; round < (is_inter ? (rounds) / 2 : (rounds)); ++round)                                     \
            body;                                                                                                      \
        MPI_Comm_free(&party.comm);                                                                                    \
    }
