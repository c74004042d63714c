// Steps in which each rank writes its data where the next one finds it: in a window, a file or symmetric memory.
#include "mix.h"

#include <shmem.h>
#include <stdio.h>
#include <string.h>

static void write_to_next(Step* step, MPI_Win win) {
    const int way = roll(step, 3), count = step->count, next = next_rank(step);
    if (way == 0)
        MPI_Put(step->out, count, MPI_INT, next, 0, count, MPI_INT, win);
    else if (way == 1)
        MPI_Accumulate(step->out, count, MPI_INT, next, 0, count, MPI_INT, MPI_SUM, win);
    else
        MPI_Get_accumulate(step->out, count, MPI_INT, step->out + count, count, MPI_INT, next, 0, count, MPI_INT,
                           MPI_MAX, win);
}

static MPI_Group group_of_one(const Step* step, int rank) {
    MPI_Group all, one;
    MPI_Comm_group(step->comm, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

static void write_in_epoch(Step* step, MPI_Win win) {
    const int way = roll(step, 3);
    if (way == 0) {
        MPI_Win_fence(0, win);
        write_to_next(step, win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (way == 1) {
        MPI_Group origin = group_of_one(step, previous_rank(step)), target = group_of_one(step, next_rank(step));
        MPI_Win_post(origin, 0, win);
        MPI_Win_start(target, 0, win);
        write_to_next(step, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        MPI_Group_free(&origin);
        MPI_Group_free(&target);
    } else if ((step->rank + step->number) % 2) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(step), 0, win);
        write_to_next(step, win);
        MPI_Win_unlock(next_rank(step), win);
    } else {
        MPI_Win_lock_all(0, win);
        write_to_next(step, win);
        MPI_Win_unlock_all(win);
    }
}

void use_window(Step* step) {
    const MPI_Aint bytes = step->count * (MPI_Aint)sizeof(int);
    int* part = step->in;
    MPI_Win win;
    if (roll(step, 2))
        MPI_Win_create(part, bytes, sizeof(int), MPI_INFO_NULL, step->comm, &win);
    else
        MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, step->comm, &part, &win);
    memset(part, 0, bytes);
    MPI_Barrier(step->comm);
    write_in_epoch(step, win);
    MPI_Barrier(step->comm);
    MPI_Win_lock(MPI_LOCK_SHARED, step->rank, 0, win);
    check_block(step, part, previous_rank(step), 0);
    MPI_Win_unlock(step->rank, win);
    MPI_Win_free(&win);
}

void use_file(Step* step) {
    const MPI_Offset bytes = step->count * (MPI_Offset)sizeof(int);
    char name[32];
    int owner = world_rank;
    MPI_File file;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Bcast(&owner, 1, MPI_INT, 0, step->comm);
    snprintf(name, sizeof name, "mix.%d.%d", step->number, owner);
    CHECK_EQ(MPI_File_open(step->comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                           &file),
             MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    const int way = roll(step, 3);
    if (way == 0)
        MPI_File_write_at(file, step->rank * bytes, step->out, step->count, MPI_INT, MPI_STATUS_IGNORE);
    else if (way == 1)
        MPI_File_iwrite_at_all(file, step->rank * bytes, step->out, step->count, MPI_INT, &request);
    else
        MPI_File_write_ordered(file, step->out, step->count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(step->comm);
    MPI_File_sync(file);
    MPI_File_read_at_all(file, previous_rank(step) * bytes, step->in, step->count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    check_ring(step);
}

/// Among all ranks, whatever the step's communicator.
void use_symmetric_memory(Step* step) {
    static uint64_t arrived;
    int* block = shmem_malloc(step->count * sizeof(int));
    for (int at = 0; at < step->count; ++at)
        step->out[at] = value_at(step, world_rank, at);
    shmem_int_put_signal(block, step->out, step->count, &arrived, step->number, SHMEM_SIGNAL_SET,
                         (world_rank + 1) % world_size);
    shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, step->number);
    check_block(step, block, (world_rank + world_size - 1) % world_size, 0);
    shmem_free(block);
}
