// Steps of collective calls, each in any of its three forms.
#include "mix.h"

#include <string.h>

#define CALL(step, blocking, nonblocking, ...)                                                                         \
    do {                                                                                                               \
        const int form = roll(step, 3);                                                                                \
        if (form == 0) {                                                                                               \
            blocking(__VA_ARGS__);                                                                                     \
        } else if (form == 1) {                                                                                        \
            nonblocking(__VA_ARGS__, add_request(step));                                                               \
        } else {                                                                                                       \
            blocking##_init(__VA_ARGS__, MPI_INFO_NULL, add_request(step));                                            \
            MPI_Start((step)->requests);                                                                               \
        }                                                                                                              \
    } while (0)

static void check_broadcast(const Step* step) {
    check_block(step, step->out, step->root, 0);
}

static void check_scatter(const Step* step) {
    check_block(step, step->in, step->root, step->rank * step->count);
}

void broadcast(Step* step) {
    step->check = roll(step, 2) ? check_broadcast : check_scatter;
    if (step->check == check_broadcast)
        CALL(step, MPI_Bcast, MPI_Ibcast, step->out, step->count, MPI_INT, step->root, step->comm);
    else
        CALL(step, MPI_Scatter, MPI_Iscatter, step->out, step->count, MPI_INT, step->in, step->count, MPI_INT,
             step->root, step->comm);
}

/// Gives the last rank's values, as MPI_MAX does, but only if the operands are never swapped.
static void keep_right(void* in, void* in_out, int* count, MPI_Datatype* type) {
    CHECK(*type == MPI_INT && (*count == 0 || *(int*)in < *(int*)in_out));
}

static void check_maximum(const Step* step) {
    check_block(step, step->in, step->size - 1, 0);
}

static void check_share_of_maximum(const Step* step) {
    check_block(step, step->in, step->size - 1, step->rank * step->count);
}

void reduce(Step* step) {
    MPI_Op op = MPI_MAX;
    if (roll(step, 2))
        MPI_Op_create(keep_right, 0, &op);
    const int call = roll(step, 3);
    if (call == 0) {
        CALL(step, MPI_Allreduce, MPI_Iallreduce, step->out, step->in, step->count, MPI_INT, op, step->comm);
        step->check = check_maximum;
    } else if (call == 1) {
        CALL(step, MPI_Reduce, MPI_Ireduce, step->out, step->in, step->count, MPI_INT, op, step->root, step->comm);
        step->check = step->rank == step->root ? check_maximum : NULL;
    } else {
        CALL(step, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, step->out, step->in, step->count, MPI_INT, op,
             step->comm);
        step->check = check_share_of_maximum;
    }
    if (op != MPI_MAX)
        MPI_Op_free(&op);
}

void scan(Step* step) {
    CALL(step, MPI_Exscan, MPI_Iexscan, step->out, step->in, step->count, MPI_INT, MPI_MAX, step->comm);
    step->check = step->rank > 0 ? check_ring : NULL;
}

static void check_gathered(const Step* step) {
    for (int rank = 0; rank < step->size; ++rank)
        check_block(step, step->in + (size_t)rank * step->count, rank, 0);
}

void gather(Step* step) {
    const int count = step->count, is_rooted = roll(step, 2);
    if (is_rooted)
        CALL(step, MPI_Gather, MPI_Igather, step->out, count, MPI_INT, step->in, count, MPI_INT, step->root,
             step->comm);
    else
        CALL(step, MPI_Allgather, MPI_Iallgather, step->out, count, MPI_INT, step->in, count, MPI_INT, step->comm);
    step->check = !is_rooted || step->rank == step->root ? check_gathered : NULL;
}

static void check_transposed(const Step* step) {
    for (int rank = 0; rank < step->size; ++rank)
        check_block(step, step->in + (size_t)rank * step->count, rank, step->rank * step->count);
}

void transpose(Step* step) {
    const int is_in_place = roll(step, 2);
    if (is_in_place)
        memcpy(step->in, step->out, sizeof(int) * step->count * step->size);
    CALL(step, MPI_Alltoall, MPI_Ialltoall, is_in_place ? MPI_IN_PLACE : step->out, step->count, MPI_INT, step->in,
         step->count, MPI_INT, step->comm);
    step->check = check_transposed;
}

void shift_on_grid(Step* step) {
    MPI_Comm ring;
    MPI_Cart_create(step->comm, 1, &step->size, &(int){1}, 0, &ring);
    CALL(step, MPI_Neighbor_allgather, MPI_Ineighbor_allgather, step->out, step->count, MPI_INT, step->in, step->count,
         MPI_INT, ring);
    MPI_Comm_free(&ring);
    step->check = check_ring;
}
