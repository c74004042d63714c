#include "mix.h"

#include <shmem.h>
#include <stdlib.h>
#include <unistd.h>

enum { steps = 250, most_pending = 6, communicators = 4 };

static void (*const kinds[])(Step*) = {
    send_round_ring,
    send_round_ring,
    send_with_gaps,
    send_partitions,
    exchange_sparsely,
    broadcast,
    reduce,
    reduce,
    scan,
    gather,
    transpose,
    shift_on_grid,
    use_window,
    use_window,
    use_file,
    use_symmetric_memory,
};

static MPI_Comm comms[communicators];
static Step pending[most_pending];

void check_block(const Step* step, const int* values, int rank, int first) {
    for (int at = 0; at < step->count; ++at)
        if (values[at] != value_at(step, rank, first + at))
            FAIL("step %d: int %d of %d from rank %d is %d", step->number, at, step->count, rank, values[at]);
}

void check_ring(const Step* step) {
    check_block(step, step->in, previous_rank(step), 0);
}

/// Each way of completing requests has its turn.
static void complete_requests(Step* step) {
    int indices[most_requests];
    for (int is_over = 0, found = 0; !is_over;) {
        switch ((step->number + step->rank) % 5) {
        case 0:
            is_over = MPI_Waitall(step->request_count, step->requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS;
            continue;
        case 1:
            MPI_Testall(step->request_count, step->requests, &is_over, MPI_STATUSES_IGNORE);
            continue;
        case 2:
            MPI_Waitany(step->request_count, step->requests, &found, MPI_STATUS_IGNORE);
            break;
        case 3:
            MPI_Waitsome(step->request_count, step->requests, &found, indices, MPI_STATUSES_IGNORE);
            break;
        default:
            MPI_Testsome(step->request_count, step->requests, &found, indices, MPI_STATUSES_IGNORE);
        }
        is_over = found == MPI_UNDEFINED;
    }
    for (int each = 0; each < step->request_count; ++each)
        if (step->requests[each] != MPI_REQUEST_NULL)
            MPI_Request_free(&step->requests[each]);
}

static void finish(Step* step) {
    complete_requests(step);
    if (step->check)
        step->check(step);
    free(step->out);
    free(step->in);
    *step = (Step){0};
}

static void begin(Step* step, int number, MPI_Comm comm) {
    *step = (Step){number, comm, .dice = (unsigned)random_bits(), .count = 1 + random_below(1 << random_below(16))};
    MPI_Comm_rank(comm, &step->rank);
    MPI_Comm_size(comm, &step->size);
    step->root = random_below(most_ranks) % step->size;
    const int room = 2 * step->count * step->size;
    step->in = calloc(room, sizeof(int));
    step->out = malloc(room * sizeof(int));
    for (int at = 0; at < room; ++at)
        step->out[at] = value_at(step, step->rank, at);
}

/// The old one may still have requests pending.
static void replace_communicator(void) {
    MPI_Comm* old = &comms[random_between(1, communicators - 1)];
    MPI_Comm parent = comms[random_below(communicators)], made = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    const int way = random_below(4), colours = (int)(random_bits() >> 33);
    if (way == 0)
        MPI_Comm_dup(parent, &made);
    else if (way == 1)
        MPI_Comm_idup(parent, &made, &request);
    else if (way == 2)
        MPI_Comm_split(MPI_COMM_WORLD, colours >> world_rank & 1, -world_rank, &made);
    else
        MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(old);
    *old = made;
}

TEST(any_sequence_of_calls_gives_the_right_results) {
    CHECK(world_size <= most_ranks);
    shmem_init();
    for (int each = 0; each < communicators; ++each)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[each]);
    for (int number = 1; number <= steps; ++number) {
        Step* step = &pending[random_below(most_pending)];
        finish(step);
        if (random_below(10) == 0)
            replace_communicator();
        const int pause = random_below(2000);
        if (random_below(8 * world_size) == world_rank)
            usleep(pause);
        begin(step, number, comms[random_below(communicators)]);
        const int kind = random_below(sizeof kinds / sizeof *kinds);
        (random_below(100) == 0 ? spawn_child : kinds[kind])(step);
    }
    for (int each = 0; each < most_pending; ++each)
        finish(&pending[each]);
    for (int each = 0; each < communicators; ++each)
        MPI_Comm_free(&comms[each]);
    shmem_finalize();
}

int main(int argc, char** argv) {
    MPI_Comm parents;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parents);
    if (parents == MPI_COMM_NULL)
        run_tests(argc, argv);
    else
        serve_parents(parents);
    return MPI_Finalize();
}
