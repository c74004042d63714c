// Programs that are slow for one reason each; the argument chooses one. With a second argument it is well tuned.
// Tests find a line by the comment at its end.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "work.h"

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { steps = 8, delay = 30000, large = 8 << 20, burst = 200, records = 20000 };

static int rank;
static int size;
static int is_tuned;
static char data[2 * large];

static double global_sum(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // wrapper
    return value;
}

/// True in every rank for a quarter of a second, however quick the machine.
static int goes_on(void) {
    static double start;
    if (start == 0)
        start = MPI_Wtime();
    return global_sum(MPI_Wtime() < start + 0.25) == size;
}

static void solve(void) {
    for (int iteration = 0; iteration < (is_tuned ? 1 : 50); ++iteration)
        global_sum(1); // dot product
}

static void latency(void) {
    while (goes_on()) {
        compute(is_tuned ? 5000 : 0);
        solve(); // solve
    }
}

static void small_messages(void) {
    const int count = is_tuned ? burst : 1;
    while (goes_on()) {
        compute(is_tuned ? 5000 : 0);
        for (int sent = 0; sent < burst; sent += count) {
            if (rank == 0)
                MPI_Send(data, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); // element
            else
                MPI_Recv(data, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void late_receiver(void) {
    for (int step = 0; step < steps; ++step) {
        if (rank == 0)
            MPI_Ssend(data, 8, MPI_CHAR, 1, step, MPI_COMM_WORLD); // early send
        usleep(rank == 0 || !is_tuned ? delay : 0);
        if (rank == 1)
            MPI_Recv(data, 8, MPI_CHAR, 0, step, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // late receive
        usleep(rank == 1 && is_tuned ? delay : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void late_post(void) {
    for (int step = 0; step < steps; ++step) {
        MPI_Request request;
        usleep(rank == 1 || is_tuned ? delay : 0);
        if (rank == 0)
            MPI_Isend(data, large / 8, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Irecv(data, large / 8, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request); // late post
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                    // wait for the post
    }
}

static void no_overlap(void) {
    while (goes_on()) {
        MPI_Request requests[2];
        MPI_Irecv(data, large, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(data + large, large, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        compute(is_tuned ? 20000 : 0);
        const double start = MPI_Wtime();
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // wait at once
        compute(is_tuned ? 0 : (int)((MPI_Wtime() - start) * 1e6));
    }
}

static void small_writes(void) {
    char name[32];
    snprintf(name, sizeof name, "part.%d", rank);
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    const int count = is_tuned ? records : 1;
    while (goes_on()) {
        compute(is_tuned ? 20000 : 0);
        for (int done = 0; done < records; done += count)
            MPI_File_write(file, data, count, MPI_DOUBLE, MPI_STATUS_IGNORE); // small write
    }
    MPI_File_close(&file);
}

/// The ranks' records alternate in the file.
static void scattered_writes(void) {
    MPI_File file;
    MPI_Datatype own;
    MPI_Type_vector(records, 1, size, MPI_DOUBLE, &own);
    MPI_Type_commit(&own);
    MPI_File_open(MPI_COMM_WORLD, "all", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, is_tuned ? 8L * rank : 0, MPI_DOUBLE, is_tuned ? own : MPI_DOUBLE, "native", MPI_INFO_NULL);
    while (goes_on()) {
        compute(is_tuned ? 20000 : 0);
        if (is_tuned)
            MPI_File_write_at_all(file, 0, data, records, MPI_DOUBLE, MPI_STATUS_IGNORE);
        for (int at = rank; !is_tuned && at < records * size; at += size)
            MPI_File_write_at(file, at, data, 1, MPI_DOUBLE, MPI_STATUS_IGNORE); // scattered write
    }
    MPI_File_close(&file);
    MPI_Type_free(&own);
}

static void exchange_with(int peer) {
    while (goes_on())
        MPI_Sendrecv(data, large, MPI_CHAR, peer, 0, data + large, large, MPI_CHAR, peer, 0, MPI_COMM_WORLD, // heavy
                     MPI_STATUS_IGNORE);
}

static void opposite_ranks(void) {
    exchange_with((rank + size / 2) % size);
}

/// Counts round the CPUs that the process may use.
static void bind_to(int place) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int cpu = -1;
    for (int left = place % CPU_COUNT(&cpus); left >= 0; left -= CPU_ISSET(cpu, &cpus) != 0)
        ++cpu;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void ranks_on_one_core(void) {
    bind_to(is_tuned ? rank : 0);
    while (goes_on())
        compute(20000);
}

static void* compute_in_thread(void* nothing) {
    compute(20000);
    return nothing;
}

static void threads_on_one_core(void) {
    bind_to(rank);
    while (goes_on()) {
        pthread_t workers[2];
        for (int index = 0; !is_tuned && index < 2; ++index)
            pthread_create(&workers[index], NULL, compute_in_thread, NULL);
        compute(20000);
        for (int index = 0; !is_tuned && index < 2; ++index)
            pthread_join(workers[index], NULL);
    }
}

static void work_unevenly(void) {
    usleep(rank == 1 || is_tuned ? delay : 0);
}

static void late_nonblocking(void) {
    for (int step = 0; step < steps; ++step) {
        MPI_Request request;
        work_unevenly();
        MPI_Iallreduce(MPI_IN_PLACE, data, 1, MPI_CHAR, MPI_BOR, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // wait for the sum
    }
}

/// The ranks start the two in different orders.
static void late_persistent(void) {
    MPI_Request requests[2];
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &requests[rank % 2]);
    MPI_Allreduce_init(MPI_IN_PLACE, data, 1, MPI_CHAR, MPI_BOR, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[1 - rank % 2]);
    for (int step = 0; step < steps; ++step) {
        work_unevenly();
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker) // wait for both
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void late_for_tests(void) {
    for (int step = 0; step < steps; ++step) {
        MPI_Request request = MPI_REQUEST_NULL;
        work_unevenly();
        if (rank == 0)
            MPI_Irecv(data, 8, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Send(data, 8, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        for (int is_done = 0; !is_done;)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE); // test
    }
}

/// So many short waits that they must be sampled. Rank 1 works for three times as long as the others.
static void late_often(void) {
    for (int step = 0; step < 6000; ++step) {
        compute(rank == 1 ? 90 : 30);
        MPI_Barrier(MPI_COMM_WORLD); // frequent
    }
}

static void by_turns(void) {
    for (int step = 0; step < steps; ++step) {
        usleep(step % size == rank ? delay : 0);
        MPI_Barrier(MPI_COMM_WORLD); // turn
    }
}

/// Only rank 0 has recording off while the first messages pass.
static void paused(void) {
    MPI_Pcontrol(rank == 0 ? 0 : 1);
    for (int step = 0; step < 5; ++step)
        MPI_Sendrecv_replace(data, 1, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Pcontrol(0);
    MPI_Pcontrol(2);
    usleep(20 * delay);
    MPI_Bcast(data, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    late_for_tests();
}

static void spawn(void) {
    char program[4096] = {0};
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    const int is_child = other != MPI_COMM_NULL;
    if (!is_child && readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        MPI_Comm_spawn(program, (char*[]){"spawn", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    for (int step = 0; step < steps; ++step) {
        usleep(is_child && rank == 1 ? 2 * delay : 0);
        if (is_child && rank == 1)
            MPI_Send(data, 8, MPI_CHAR, 0, 0, other);
        else if (!is_child && rank == 0)
            MPI_Recv(data, 8, MPI_CHAR, 1, 0, other, MPI_STATUS_IGNORE); // from the child
    }
    MPI_Comm_disconnect(&other);
}

static void steady(void) {
    usleep(is_tuned ? delay : steps * delay);
}

int main(int argc, char** argv) {
#define PROGRAM(name)                                                                                                  \
    { #name, name }
    static const struct {
        const char* name;
        void (*run)(void);
    } programs[] = {PROGRAM(latency),
                    PROGRAM(small_messages),
                    PROGRAM(late_receiver),
                    PROGRAM(late_post),
                    PROGRAM(no_overlap),
                    PROGRAM(small_writes),
                    PROGRAM(scattered_writes),
                    PROGRAM(opposite_ranks),
                    PROGRAM(ranks_on_one_core),
                    PROGRAM(threads_on_one_core),
                    PROGRAM(late_nonblocking),
                    PROGRAM(late_persistent),
                    PROGRAM(late_for_tests),
                    PROGRAM(late_often),
                    PROGRAM(by_turns),
                    PROGRAM(paused),
                    PROGRAM(spawn),
                    PROGRAM(steady)};
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    is_tuned = argc > 2;
    size_t chosen = 0;
    while (strcmp(argv[1], programs[chosen].name) != 0)
        ++chosen;
    programs[chosen].run(); // run
    return MPI_Finalize();
}
