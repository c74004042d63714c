// Times calls in the way of the field's public benchmarks, which mpi_bench.c does not:
//   kept_*  the send buffer stays unchanged between sends, so a receiver may still hold it in its cache;
//   own_*   each rank's own time in a collective that follows a barrier, averaged over the ranks. With more ranks than
//           cores the barrier counts too, or the order in which ranks leave it would decide the figure;
//   cold_*  the first calls of a job, with no warm-up;
//   late_*  the time of the ranks that only send, while the root arrives late.
// An untimed step before and after each case checks all of the data.
// Usage: sweep_bench sweep|uneven [substring of case names]
#include "timing.h"

#include <mpi.h>

#include <string.h>

enum { most_floats = 2 << 20, window_size = 32, cold_calls = 200 };

static const double sweep_batch = 0.004;

/// Gives the seconds that count on this rank.
typedef double Step(int floats);

static int rank, size, is_checking, barrier_counts, salt;
static int *counts, *offsets;
static float *out, *in;
static const char* filter = "";

static void require(int holds) {
    if (holds)
        return;
    fprintf(stderr, "rank %d: wrong data\n", rank);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

/// Small whole numbers, so that sums are exact in any order.
static float value(int owner, long at) {
    return (float)(1 + (at * 2654435761U + 97L * owner + salt) % 4093);
}

static void expect(long at, int owner, long from, int floats) {
    for (int i = 0; is_checking && i < floats; i++)
        require(in[at + i] == value(owner, from + i));
}

static void expect_from_each(long from, int floats) {
    for (int owner = 0; owner < size; owner++)
        expect((long)owner * floats, owner, from, floats);
}

static void expect_sum(int floats) {
    for (int i = 0; is_checking && i < floats; i++) {
        float sum = 0;
        for (int owner = 0; owner < size; owner++)
            sum += value(owner, i);
        require(in[i] == sum);
    }
}

static double kept_latency(int floats) {
    const double start = now();
    for (int turn = 0; turn < 2 * window_size; turn++) {
        if (rank == turn % 2)
            MPI_Send(out, floats, MPI_FLOAT, !rank, 1, MPI_COMM_WORLD);
        else
            MPI_Recv(in, floats, MPI_FLOAT, !rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    const double spent = now() - start;
    expect(0, !rank, 0, floats);
    return spent / (2 * window_size);
}

/// A window of messages from one buffer; the receives rotate through as many buffers as fit.
static double window(int floats, int sends, int receives) {
    MPI_Request requests[2 * window_size];
    const int depth = most_floats / floats < window_size ? most_floats / floats : window_size;
    int posted = 0;
    const double start = now();
    for (long i = 0; receives && i < depth; i++)
        MPI_Irecv(in + i * floats, floats, MPI_FLOAT, !rank, 2, MPI_COMM_WORLD, requests + posted++);
    for (int i = 0; sends && i < depth; i++)
        MPI_Isend(out, floats, MPI_FLOAT, !rank, 2, MPI_COMM_WORLD, requests + posted++);
    MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    const double spent = now() - start;
    for (long i = 0; receives && i < depth; i++)
        expect(i * floats, !rank, 0, floats);
    return spent / depth;
}

static double kept_stream(int floats) {
    return window(floats, rank == 0, rank == 1);
}

static double kept_exchange(int floats) {
    return window(floats, 1, 1);
}

static double after_barrier(void) {
    const double before = now();
    MPI_Barrier(MPI_COMM_WORLD);
    return barrier_counts ? before : now();
}

/// Defines a Step.
#define OWN_TIME(name, call, check)                                                                                    \
    static double name(int floats) {                                                                                   \
        const double start = after_barrier();                                                                          \
        call;                                                                                                          \
        const double spent = now() - start;                                                                            \
        check;                                                                                                         \
        return spent;                                                                                                  \
    }

OWN_TIME(own_bcast, MPI_Bcast(rank ? in : out, floats, MPI_FLOAT, 0, MPI_COMM_WORLD), if (rank) expect(0, 0, 0, floats))
OWN_TIME(own_scatter, MPI_Scatter(out, floats, MPI_FLOAT, in, floats, MPI_FLOAT, 0, MPI_COMM_WORLD),
         expect(0, 0, (long)rank* floats, floats))
OWN_TIME(own_reduce, MPI_Reduce(out, in, floats, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD),
         if (rank == 0) expect_sum(floats))
OWN_TIME(own_gather, MPI_Gather(out, floats, MPI_FLOAT, in, floats, MPI_FLOAT, 0, MPI_COMM_WORLD),
         if (rank == 0) expect_from_each(0, floats))
OWN_TIME(own_allreduce, MPI_Allreduce(out, in, floats, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD), expect_sum(floats))
OWN_TIME(own_allgather, MPI_Allgather(out, floats, MPI_FLOAT, in, floats, MPI_FLOAT, MPI_COMM_WORLD),
         expect_from_each(0, floats))
OWN_TIME(own_alltoallv, MPI_Alltoallv(out, counts, offsets, MPI_FLOAT, in, counts, offsets, MPI_FLOAT, MPI_COMM_WORLD),
         expect_from_each((long)rank* floats, floats))

static double late_reduce(int floats) {
    MPI_Barrier(MPI_COMM_WORLD);
    for (const double until = now() + 50e-6; rank == 0 && now() < until;) {
    }
    const double start = now();
    MPI_Reduce(out, in, floats, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
    const double spent = now() - start;
    if (rank == 0)
        expect_sum(floats);
    return rank ? spent * size / (size - 1) : 0;
}

static void check_whole(Step* step, int floats) {
    const long used = (long)floats * size < most_floats ? (long)floats * size : most_floats;
    salt++;
    for (long i = 0; i < used; i++) {
        out[i] = value(rank, i);
        in[i] = 0;
    }
    for (int to = 0; to < size; to++) {
        counts[to] = floats;
        offsets[to] = to * floats;
    }
    is_checking = 1;
    step(floats);
    is_checking = 0;
}

/// Gives the mean over ranks and repeats of what the step counts; `wall` gets the slowest rank's whole time.
static double batch(Step* step, int floats, long repeats, double* wall) {
    double mine = 0, all = 0;
    const double start = now();
    for (long i = 0; i < repeats; i++)
        mine += step(floats);
    const double spent = now() - start;
    MPI_Allreduce(&spent, wall, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return all / size / (double)repeats;
}

static double warm_figure(Step* step, int floats) {
    double samples[sample_count], wall = 0;
    long repeats = 1;
    while (batch(step, floats, repeats, &wall), wall < sweep_batch)
        repeats *= 2;
    for (int i = 0; i < sample_count; i++)
        samples[i] = batch(step, floats, repeats, &wall);
    return median(samples);
}

static double cold_figure(Step* step, int floats) {
    double wall = 0;
    return batch(step, floats, cold_calls, &wall);
}

static void measure(const char* kind, Step* step, int bytes, double (*figure)(Step*, int)) {
    const int floats = bytes / (int)sizeof *out;
    char name[64];
    snprintf(name, sizeof name, "%s_%dB_x%d", kind, bytes, size);
    if (!strstr(name, filter))
        return;
    check_whole(step, floats);
    const double seconds = figure(step, floats);
    check_whole(step, floats);
    if (rank == 0)
        print_figure(name, seconds);
}

#define MEASURE(step, bytes) measure(#step, step, bytes, warm_figure)
#define EACH(item, ...) for (const int all[] = {__VA_ARGS__, 0}, *(item) = all; *(item); (item)++)

static void measure_collectives(int bytes) {
    MEASURE(own_bcast, bytes);
    MEASURE(own_scatter, bytes);
    MEASURE(own_reduce, bytes);
    MEASURE(own_gather, bytes);
    MEASURE(own_allreduce, bytes);
    MEASURE(own_allgather, bytes);
    MEASURE(own_alltoallv, bytes);
}

static void measure_pair(void) {
    measure("cold_bcast", own_bcast, 6144, cold_figure);
    measure("cold_gather", own_gather, 6144, cold_figure);
    EACH(bytes, 1024, 12288, 98304, 524288, 4194304) {
        MEASURE(kept_latency, *bytes);
        MEASURE(kept_stream, *bytes);
        MEASURE(kept_exchange, *bytes);
    }
    EACH(bytes, 16, 3072, 49152, 786432) {
        measure_collectives(*bytes);
    }
    MEASURE(late_reduce, 16);
    MEASURE(late_reduce, 3072);
}

int main(int argc, char** argv) {
    barrier_counts = argc > 1 && strcmp(argv[1], "uneven") == 0;
    filter = argc > 2 ? argv[2] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    out = aligned_alloc(4096, most_floats * sizeof *out);
    in = aligned_alloc(4096, most_floats * sizeof *in);
    counts = calloc(size, sizeof *counts);
    offsets = calloc(size, sizeof *offsets);
    if (barrier_counts) {
        EACH(bytes, 16, 3072, 196608) {
            measure_collectives(*bytes);
        }
    } else {
        measure_pair();
    }
    MPI_Finalize();
    return 0;
}
