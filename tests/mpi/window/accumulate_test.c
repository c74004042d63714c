// ranks: 1 2 4
// env: TUTTI_DIRECT_RANKS=1
// env: TUTTI_DIRECT_RANKS=2
// env: TUTTI_TRANSPORTS=tcp
#include "windows.h"

#include <complex.h>
#include <pthread.h>

THREAD_LEVEL(MPI_THREAD_MULTIPLE);

enum { cell_count = 12000, step_count = 60, operation_count = 10 };

static MPI_Op operation_at(int index) {
    const MPI_Op operations[operation_count] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX,     MPI_BAND,
                                                MPI_BOR, MPI_BXOR, MPI_LXOR, MPI_REPLACE, MPI_NO_OP};
    return operations[index];
}

static unsigned long combine(int index, unsigned long a, unsigned long b) {
    const unsigned long results[operation_count] = {
        a + b, a * b, a < b ? a : b, a > b ? a : b, a & b, a | b, a ^ b, !a != !b, a, b};
    return results[index];
}

/// `count` numbers, `stride` apart. A stride of 1 gives a predefined type half of the time.
typedef struct {
    int count;
    int stride;
    int copies;
    MPI_Datatype type;
} Shape;

static Shape random_shape(int count) {
    Shape shape = {count, random_below(2) ? 1 : random_between(1, 3), count, MPI_UNSIGNED_LONG};
    if (shape.stride > 1 || random_below(2)) {
        MPI_Type_vector(count, 1, shape.stride, MPI_UNSIGNED_LONG, &shape.type);
        MPI_Type_commit(&shape.type);
        shape.copies = 1;
    }
    return shape;
}

static void free_shape(Shape* shape) {
    if (shape->type != MPI_UNSIGNED_LONG)
        MPI_Type_free(&shape->type);
}

/// What one step of the model test must keep until its flush.
typedef struct {
    unsigned long* operand;
    unsigned long* result;
    unsigned long* expected;
    int length;
} Step;

static Step take_random_step(const Window* w, unsigned long* model) {
    static const int longest[] = {1, 4, 200, cell_count / 3};
    const int count = random_between(1, longest[random_below(4)]);
    const int operation = random_below(operation_count);
    const int fetches = operation_at(operation) == MPI_NO_OP || random_below(2);
    Shape origin = random_shape(count);
    Shape result = random_shape(count);
    Shape target = random_shape(count);
    const int first = random_below(2) ? 0 : random_below(cell_count - count * target.stride + 1);
    const int length = 3 * count;
    const Step step = {calloc(length, sizeof(long)), calloc(length, sizeof(long)), calloc(length, sizeof(long)),
                       length};

    for (int i = 0; i < count; ++i) {
        unsigned long* modelled = &model[first + i * target.stride];
        step.operand[i * origin.stride] = random_bits() >> random_below(64);
        step.expected[i * result.stride] = fetches ? *modelled : 0;
        *modelled = combine(operation, step.operand[i * origin.stride], *modelled);
    }
    const int to = right_rank();
    if (fetches)
        MPI_Get_accumulate(step.operand, origin.copies, origin.type, step.result, result.copies, result.type, to,
                           cell(w, to, first), target.copies, target.type, operation_at(operation), w->win);
    else
        MPI_Accumulate(step.operand, origin.copies, origin.type, to, cell(w, to, first), target.copies, target.type,
                       operation_at(operation), w->win);
    free_shape(&origin);
    free_shape(&result);
    free_shape(&target);
    return step;
}

// Every rank draws the same steps, so its model is also that of what its left neighbour does to it.
WINDOW_TEST(unflushed_accumulates_match_a_serial_model, cell_count * sizeof(long)) {
    static unsigned long model[cell_count];
    Step steps[step_count];
    memset(model, 0, sizeof model);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < step_count; ++i)
        steps[i] = take_random_step(w, model);
    settle(w);
    for (int i = 0; i < step_count; ++i) {
        if (memcmp(steps[i].result, steps[i].expected, steps[i].length * sizeof(long)) != 0)
            FAIL("step %d fetched other values than the model's", i);
        free(steps[i].operand);
        free(steps[i].result);
        free(steps[i].expected);
    }
    CHECK(memcmp(cells, model, sizeof model) == 0);
    MPI_Win_unlock_all(w->win);
}

enum { rounds = 60, row = 2500, thread_count = 2 };

static void add_one_by_swapping(const Window* w, MPI_Aint at) {
    for (long guess = 0, old = -1;; guess = old) {
        const long next = guess + 1;
        MPI_Compare_and_swap(&next, &guess, &old, MPI_LONG, 0, at, w->win);
        MPI_Win_flush(0, w->win);
        if (old == guess)
            return;
    }
}

/// Each round adds 1 to all of rank 0's row, and 2 more to its last cell.
static void* add_in_three_ways(void* window) {
    const Window* w = window;
    long ones[row];
    for (int i = 0; i < row; ++i)
        ones[i] = 1;
    for (long round = 0, last = -1, old = 0; round < rounds; ++round, last = old) {
        MPI_Accumulate(ones, row, MPI_LONG, 0, cell(w, 0, 0), row, MPI_LONG, MPI_SUM, w->win);
        MPI_Fetch_and_op(ones, &old, MPI_LONG, 0, cell(w, 0, row - 1), MPI_SUM, w->win);
        add_one_by_swapping(w, cell(w, 0, row - 1));
        CHECK(old > last);
    }
    return NULL;
}

WINDOW_TEST(no_update_is_lost_among_ranks_threads_and_calls, row * sizeof(long)) {
    pthread_t threads[thread_count];
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < thread_count; ++i)
        pthread_create(&threads[i], NULL, add_in_three_ways, (void*)w);
    for (int i = 0; i < thread_count; ++i)
        pthread_join(threads[i], NULL);
    settle(w);
    for (int i = 0; world_rank == 0 && i < row; ++i)
        CHECK_EQ(cells[i], (i == row - 1 ? 3 : 1) * rounds * thread_count * world_size);
    MPI_Win_unlock_all(w->win);
}

WINDOW_TEST(elements_may_be_wide_narrow_or_misaligned, 64) {
    const double complex wide = 1 + 2 * I;
    const signed char narrow = 3;
    const float misaligned = 0.5F;
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(&wide, 1, MPI_C_DOUBLE_COMPLEX, 0, w->starts[0], 1, MPI_C_DOUBLE_COMPLEX, MPI_SUM, w->win);
    MPI_Accumulate(&narrow, 1, MPI_SIGNED_CHAR, 0, w->starts[0] + 16, 1, MPI_SIGNED_CHAR, MPI_SUM, w->win);
    MPI_Accumulate(&misaligned, 1, MPI_FLOAT, 0, w->starts[0] + 17, 1, MPI_FLOAT, MPI_SUM, w->win);
    MPI_Win_fence(0, w->win);
    const int sums = world_rank == 0 ? world_size : 0;
    double complex wide_sum;
    float misaligned_sum;
    memcpy(&wide_sum, cells, sizeof wide_sum);
    memcpy(&misaligned_sum, (char*)cells + 17, sizeof misaligned_sum);
    CHECK_EQ(wide_sum, sums * wide);
    CHECK_EQ(((signed char*)cells)[16], sums * narrow);
    CHECK_EQ(misaligned_sum, sums * misaligned);
}

WINDOW_TEST(a_swap_happens_only_on_a_match, 8) {
    const int to = right_rank();
    const short values[] = {0, 11, 22};
    short old[3];
    MPI_Win_lock(MPI_LOCK_SHARED, to, 0, w->win);
    MPI_Compare_and_swap(&values[1], &values[0], &old[0], MPI_SHORT, to, w->starts[to], w->win);
    MPI_Compare_and_swap(&values[2], &values[0], &old[1], MPI_SHORT, to, w->starts[to], w->win);
    MPI_Fetch_and_op(NULL, &old[2], MPI_SHORT, to, w->starts[to], MPI_NO_OP, w->win);
    MPI_Win_unlock(to, w->win);
    CHECK(old[0] == 0 && old[1] == 11 && old[2] == 11);
}

typedef struct {
    double value;
    int rank;
} Located;
enum { pairs = 1500 };

WINDOW_TEST(padded_pairs_find_their_maximum, pairs * sizeof(Located)) {
    static Located own[pairs];
    for (int i = 0; i < pairs; ++i)
        own[i] = (Located){i % world_size == world_rank ? 2 : 1, world_rank};
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(own, pairs, MPI_DOUBLE_INT, 0, w->starts[0], pairs, MPI_DOUBLE_INT, MPI_MAXLOC, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, own, pairs, MPI_DOUBLE_INT, 0, w->starts[0], pairs, MPI_DOUBLE_INT,
                       MPI_NO_OP, w->win);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < pairs; ++i)
        CHECK(own[i].value == 2 && own[i].rank == i % world_size);
}
