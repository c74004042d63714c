// ranks: 1 3
// abis: standard
// Nonblocking file access goes on while the program makes no MPI call.
#define _GNU_SOURCE
#include "file_support.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

enum { count = 1 << 18 };
static int data[count];

static void await_int(int descriptor, MPI_Offset index, int wanted) {
    for (int found = 0; pread(descriptor, &found, sizeof found, index * sizeof found) <= 0 || found != wanted;)
        sched_yield();
}

TEST(a_collective_write_ends_while_all_ranks_compute) {
    MPI_File file = open_scratch(MPI_INFO_NULL);
    const int descriptor = open(scratch_name(), O_RDONLY);
    MPI_Request request;
    deal_ints(file, "native");
    for (int i = 0; i < count; i++)
        data[i] = i * world_size + world_rank + 1;
    MPI_File_iwrite_all(file, data, count, MPI_INT, &request);
    await_int(descriptor, count * world_size - 1, count * world_size);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_iread_at_all(file, 1, data, count - 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < count - 1; i++)
        CHECK_EQ(data[i], (i + 1) * world_size + world_rank + 1);
    close(descriptor);
    MPI_File_close(&file);
}

/// Were the write made in the starting call, that would wait for ever for the lock.
TEST(a_write_that_must_wait_does_not_hold_the_program_up) {
    MPI_File file = open_scratch(MPI_INFO_NULL);
    const int descriptor = open(scratch_name(), O_RDWR);
    const MPI_Offset first = (MPI_Offset)world_rank * count;
    // A lock of an open file, unlike one of the process, is not known to be the program's own.
    struct flock range = {.l_type = F_WRLCK, .l_start = first * sizeof(int), .l_len = 1};
    MPI_Request request;
    MPI_Status status;
    int is_done;
    MPI_File_set_atomicity(file, 1);
    CHECK_EQ(fcntl(descriptor, F_OFD_SETLK, &range), 0);
    data[count - 1] = 77;
    MPI_File_iwrite_at(file, first * sizeof(int), data, count, MPI_INT, &request);
    MPI_Test(&request, &is_done, &status);
    CHECK(!is_done);
    range.l_type = F_UNLCK;
    CHECK_EQ(fcntl(descriptor, F_OFD_SETLK, &range), 0);
    await_int(descriptor, first + count - 1, 77);
    MPI_Wait(&request, &status);
    CHECK_EQ(count_in(&status, MPI_INT), count);
    close(descriptor);
    MPI_File_close(&file);
}

TEST(a_sync_covers_a_write_whose_request_was_freed) {
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Request request;
    MPI_File_iwrite_at(file, world_rank * sizeof data, data, count, MPI_INT, &request);
    MPI_Request_free(&request);
    MPI_File_sync(file);
    CHECK_EQ(size_of(file), world_size * sizeof data);
    MPI_File_close(&file);
}
