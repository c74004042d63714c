// ranks: 2
// abis: standard
#include "harness.h"
#include "shared_flag.h"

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

/// The absent rank does not call MPI again until the other's request has completed.
static void complete_in_absence_of(int absent, MPI_Request* request, Flag is_done) {
    if (world_rank == absent)
        await_flag(is_done, 1);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    *is_done.value = 1;
    free_flag(&is_done);
}

static void transfer_in_absence_of(int absent) {
    Flag is_done = share_flag();
    MPI_Request request;
    fill(world_rank == 0 ? 5 : 0);
    if (world_rank == 0)
        MPI_Isend(data, COUNT, MPI_LONG, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(data, COUNT, MPI_LONG, 0, 0, MPI_COMM_WORLD, &request);
    complete_in_absence_of(absent, &request, is_done);
    check_filled(5);
}

TEST(a_large_message_arrives_while_its_sender_stays_out_of_mpi) {
    transfer_in_absence_of(0);
}

TEST(a_large_message_leaves_while_its_receiver_stays_out_of_mpi) {
    transfer_in_absence_of(1);
}

TEST(a_large_message_leaves_when_its_receiver_matches_it_and_then_stays_out_of_mpi) {
    Flag is_done = share_flag();
    MPI_Request request;
    fill(world_rank == 0 ? 6 : 0);
    if (world_rank == 0) {
        MPI_Isend(data, COUNT, MPI_LONG, 1, 0, MPI_COMM_WORLD, &request);
    } else {
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(data, COUNT, MPI_LONG, 0, 0, MPI_COMM_WORLD, &request);
    }
    complete_in_absence_of(1, &request, is_done);
    check_filled(6);
}

TEST(a_nonblocking_collective_ends_while_a_member_stays_out_of_mpi) {
    Flag is_done = share_flag();
    MPI_Request request;
    for (int i = 0; i < COUNT; i++)
        data[i] = world_rank == 0 ? 7 : i;
    MPI_Iallreduce(MPI_IN_PLACE, data, COUNT, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &request);
    complete_in_absence_of(1, &request, is_done);
    check_filled(7);
}

TEST(a_receiver_may_come_back_and_reuse_its_buffer_at_any_moment) {
    for (int round = 0; round < ROUNDS; round++) {
        const int absence = random_below(1000);
        if (world_rank == 0) {
            fill(round);
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Send(data, COUNT, MPI_LONG, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Request request;
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Irecv(data, COUNT, MPI_LONG, 0, 0, MPI_COMM_WORLD, &request);
            usleep(absence);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            check_filled(round);
            fill(-COUNT);
            check_filled(-COUNT);
        }
    }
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
