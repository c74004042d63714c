// Makes calls whose instructions callgrind counts in rank 0, one dump for each call.
// Usage: counted calls | counted polls | counted lines
#define _GNU_SOURCE
#include <mpi.h>
#include <valgrind/callgrind.h>

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/// Enough for a ring and a node segment to have been set up.
enum { warm_up_rounds = 40, counted_rounds = 10 };

static int rank, size;

/// The other ranks are given time to have done their part, so that the call has nothing to wait for.
#define COUNTED(round, name, call)                                                                                     \
    do {                                                                                                               \
        const int counts = rank == 0 && (round) >= warm_up_rounds;                                                     \
        if (counts)                                                                                                    \
            usleep(500);                                                                                               \
        CALLGRIND_ZERO_STATS;                                                                                          \
        call;                                                                                                          \
        if (counts)                                                                                                    \
            CALLGRIND_DUMP_STATS_AT(name);                                                                             \
    } while (0)

static void make_calls(void) {
    double value = 1;
    double sum = 0;
    for (int round = 0; round < warm_up_rounds + counted_rounds; round++) {
        if (rank == 0) {
            COUNTED(round, "send", MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD));
            COUNTED(round, "receive", MPI_Recv(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
            COUNTED(round, "allreduce", MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
            continue;
        }
        // Neither side may be asleep, or the other would have to wake it.
        MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

static long shared_kib(void) {
    glob_t descriptors;
    long kib = 0;
    glob("/proc/self/fd/*", 0, NULL, &descriptors);
    for (size_t i = 0; i < descriptors.gl_pathc; i++) {
        char target[64] = "";
        struct stat status;
        if (readlink(descriptors.gl_pathv[i], target, sizeof target - 1) > 0 && strstr(target, "memfd:") &&
            stat(descriptors.gl_pathv[i], &status) == 0 && status.st_blocks / 2 > kib)
            kib = status.st_blocks / 2;
    }
    globfree(&descriptors);
    return kib;
}

/// Every rank talks to every other enough to ask for a ring. Then rank 0 polls, and prints the job's shared memory.
static void make_polls(void) {
    int value = 0;
    for (int shift = 1; shift < size; shift++) {
        for (int round = 0; round < warm_up_rounds; round++)
            MPI_Send(&value, 1, MPI_INT, (rank + shift) % size, 0, MPI_COMM_WORLD);
        for (int round = 0; round < warm_up_rounds; round++)
            MPI_Recv(&value, 1, MPI_INT, (rank + size - shift) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = warm_up_rounds; round < warm_up_rounds + counted_rounds && rank == 0; round++)
        COUNTED(round, "poll", MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &value, MPI_STATUS_IGNORE));
    if (rank == 0)
        printf("%ld\n", shared_kib());
    MPI_Barrier(MPI_COMM_WORLD);
}

/// Rank 0 comes last, and so has the most to do. Its simulated caches are empty, so each line that it touches is a
/// miss.
#define COUNTED_COLD(name, call)                                                                                       \
    for (int round = 0; round < warm_up_rounds + 3; round++) {                                                         \
        const int counts = rank == 0 && round >= warm_up_rounds;                                                       \
        if (round >= warm_up_rounds - 1)                                                                               \
            MPI_Barrier(MPI_COMM_WORLD);                                                                               \
        if (counts) {                                                                                                  \
            usleep(5000 + 400 * size);                                                                                 \
            CALLGRIND_START_INSTRUMENTATION;                                                                           \
            CALLGRIND_ZERO_STATS;                                                                                      \
        }                                                                                                              \
        call;                                                                                                          \
        if (counts) {                                                                                                  \
            CALLGRIND_DUMP_STATS_AT(name);                                                                             \
            CALLGRIND_STOP_INSTRUMENTATION;                                                                            \
        }                                                                                                              \
    }

static void make_collectives(void) {
    static double values[128];
    static double sums[128];
    CALLGRIND_STOP_INSTRUMENTATION;
    COUNTED_COLD("barrier", MPI_Barrier(MPI_COMM_WORLD))
    COUNTED_COLD("bcast_8B", MPI_Bcast(values, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD))
    COUNTED_COLD("allreduce_8B", MPI_Allreduce(values, sums, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))
    COUNTED_COLD("allreduce_1KiB", MPI_Allreduce(values, sums, 128, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1 && strcmp(argv[1], "polls") == 0)
        make_polls();
    else if (argc > 1 && strcmp(argv[1], "lines") == 0)
        make_collectives();
    else
        make_calls();
    MPI_Finalize();
    return 0;
}
