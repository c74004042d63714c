// ranks: 2
// faces: standard
#define _GNU_SOURCE
#include "harness.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

enum { COUNT = 300000, ROUNDS = 60 };
static long data[COUNT];

static void fill(long seed) {
    for (int i = 0; i < COUNT; i++)
        data[i] = seed + i;
}

static void check_filled(long seed) {
    int at = 0;
    while (at < COUNT && data[at] == seed + at)
        at++;
    CHECK_EQ(at, COUNT);
}

static int kernel_lets_rank_1_read_rank_0(void) {
    long owner[] = {getpid(), (long)data};
    MPI_Bcast(owner, 2, MPI_LONG, 0, MPI_COMM_WORLD);
    char byte = 0;
    const struct iovec here = {&byte, 1};
    const struct iovec there = {(void*)owner[1], 1};
    int lets = process_vm_readv((pid_t)owner[0], &here, 1, &there, 1, 0) == 1;
    MPI_Bcast(&lets, 1, MPI_INT, 1, MPI_COMM_WORLD);
    return lets;
}

TEST(a_large_message_arrives_while_its_sender_stays_out_of_mpi) {
    if (!kernel_lets_rank_1_read_rank_0()) {
        puts("skipped: the kernel refuses process_vm_readv");
        return;
    }
    MPI_Win window;
    MPI_Aint size = 0;
    int unit = 0;
    atomic_int* has_arrived = NULL;
    MPI_Win_allocate_shared(sizeof *has_arrived, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&has_arrived, &window);
    *has_arrived = 0;
    MPI_Win_shared_query(window, 0, &size, &unit, (void*)&has_arrived);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        MPI_Request request;
        fill(5);
        MPI_Isend(data, COUNT, MPI_LONG, 1, 0, MPI_COMM_WORLD, &request);
        while (!*has_arrived)
            sched_yield();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(data, COUNT, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        *has_arrived = 1;
        check_filled(5);
    }
    MPI_Win_free(&window);
}

TEST(a_sender_may_come_back_and_reuse_its_buffer_at_any_moment) {
    for (int round = 0; round < ROUNDS; round++) {
        const int absence = random_below(1000);
        if (world_rank == 0) {
            MPI_Request request;
            fill(round);
            MPI_Isend(data, COUNT, MPI_LONG, 1, 0, MPI_COMM_WORLD, &request);
            usleep(absence);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            fill(-COUNT);
        } else {
            MPI_Recv(data, COUNT, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            check_filled(round);
        }
    }
}
