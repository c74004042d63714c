// ranks: 1 3
// env: TUTTI_SPIN_MICROSECONDS=0
// env: TUTTI_CHANNELS=2
// Threads on communicators and windows of their own, which the engine keeps on separate channels.
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

THREAD_LEVEL(MPI_THREAD_MULTIPLE);

enum { THREADS = 3, ROUNDS = 150, LARGE = 40000 };

static MPI_Comm comms[THREADS];
static MPI_Datatype every_other;
static MPI_Op own_sum;
static int left, right;

static void add(void* in, void* in_out, int* count, MPI_Datatype* type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int*)in_out)[i] += ((int*)in)[i];
}

/// The first thread uses MPI_COMM_WORLD itself. All share a datatype and an operation.
static void on_every_thread(void* (*work)(void*)) {
    left = (world_rank + world_size - 1) % world_size, right = (world_rank + 1) % world_size;
    MPI_Type_vector(8, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Op_create(add, 1, &own_sum);
    pthread_t threads[THREADS];
    comms[0] = MPI_COMM_WORLD;
    for (int i = 1; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, comms + i);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(threads + i, NULL, work, comms + i), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 1; i < THREADS; i++)
        MPI_Comm_free(comms + i);
    MPI_Op_free(&own_sum);
    MPI_Type_free(&every_other);
}

static void* send_in_every_way(void* own) {
    MPI_Comm comm = *(MPI_Comm*)own;
    const int salt = (int)((MPI_Comm*)own - comms) << 20;
    int *out = calloc(LARGE, sizeof *out), *in = calloc(LARGE, sizeof *in);
    MPI_Request persistent[2];
    MPI_Recv_init(in, 1, every_other, left, 1, comm, persistent);
    MPI_Send_init(out, 1, every_other, right, 1, comm, persistent + 1);
    for (int round = 0; round < ROUNDS; round++) {
        const int count = round % 7 ? 1 : LARGE;
        MPI_Request requests[2];
        MPI_Status status;
        MPI_Message message;
        int found = 0;
        out[0] = out[count - 1] = salt + round;
        if (round % 3 == 0) {
            MPI_Sendrecv(out, count, MPI_INT, right, 0, in, count, MPI_INT, MPI_ANY_SOURCE, 0, comm, &status);
        } else if (round % 3 == 1) {
            MPI_Irecv(in, count, MPI_INT, left, 0, comm, requests);
            MPI_Isend(out, count, MPI_INT, right, 0, comm, requests + 1);
            for (MPI_Wait(requests, &status); !found;)
                MPI_Test(requests + 1, &found, MPI_STATUS_IGNORE);
        } else {
            MPI_Issend(out, count, MPI_INT, right, 0, comm, requests);
            MPI_Mprobe(left, 0, comm, &message, &status);
            MPI_Imrecv(in, count, MPI_INT, &message, requests + 1);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
        MPI_Get_count(&status, MPI_INT, &found);
        CHECK_EQ(found, count);
        CHECK_EQ(in[count - 1], salt + round);
        in[0] = -1;
        MPI_Startall(2, persistent);
        MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE);
        CHECK_EQ(in[0], salt + round);
    }
    MPI_Request_free(persistent), MPI_Request_free(persistent + 1);
    free(out), free(in);
    return NULL;
}

TEST(threads_send_in_every_way_at_once) {
    on_every_thread(send_in_every_way);
}

static void* reduce_in_every_way(void* own) {
    MPI_Comm comm = *(MPI_Comm*)own;
    for (int round = 0; round < ROUNDS; round++) {
        int sum = round, word = world_rank == round % world_size ? round : -1;
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, round % 2 ? own_sum : MPI_SUM, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, round % 3 ? own_sum : MPI_SUM, comm);
        CHECK_EQ(sum, round * world_size * world_size);
        MPI_Bcast(&word, 1, MPI_INT, round % world_size, comm);
        CHECK_EQ(word, round);
    }
    return NULL;
}

TEST(threads_make_collective_calls_at_once) {
    on_every_thread(reduce_in_every_way);
}

static void* access_in_every_way(void* own) {
    MPI_Comm comm = *(MPI_Comm*)own;
    int *memory = calloc(LARGE, sizeof *memory), *out = calloc(LARGE, sizeof *out), *mapped;
    MPI_Win windows[2];
    MPI_Group all;
    MPI_Win_create(memory, LARGE * sizeof *memory, sizeof *memory, MPI_INFO_NULL, comm, windows);
    MPI_Win_allocate(LARGE * sizeof *memory, sizeof *memory, MPI_INFO_NULL, comm, &mapped, windows + 1);
    MPI_Comm_group(comm, &all);
    for (int round = 0; round < ROUNDS / 2; round++) {
        MPI_Win window = windows[round % 2];
        const int count = round % 7 ? 16 : LARGE, one = 1;
        int fetched[16] = {0}, old = 0;
        MPI_Request request;
        out[0] = out[14] = round;
        MPI_Win_fence(0, window);
        MPI_Put(out, count, MPI_INT, right, 0, count, MPI_INT, window);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
        MPI_Win_post(all, 0, window);
        MPI_Win_start(all, 0, window);
        MPI_Accumulate(&one, 1, MPI_INT, right, 0, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
        MPI_Barrier(comm);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, window);
        MPI_Fetch_and_op(&one, &old, MPI_INT, right, 0, MPI_SUM, window);
        MPI_Win_flush(right, window);
        MPI_Rget(fetched, 1, every_other, right, 0, 1, every_other, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock(right, window);
        CHECK_EQ(old, round + 1);
        CHECK_EQ(fetched[0], round + 2);
        CHECK_EQ(fetched[14], round);
    }
    MPI_Group_free(&all);
    MPI_Win_free(windows), MPI_Win_free(windows + 1);
    free(memory), free(out);
    return NULL;
}

TEST(threads_use_windows_of_their_own_at_once) {
    on_every_thread(access_in_every_way);
}

static void* make_and_free(void* own) {
    for (int round = 0; round < ROUNDS / 5; round++) {
        MPI_Comm child;
        MPI_Datatype pair;
        MPI_Request requests[2];
        int out[2] = {round, round}, in[2];
        MPI_Comm_split(*(MPI_Comm*)own, 0, world_rank, &child);
        MPI_Comm_set_errhandler(child, MPI_ERRORS_RETURN);
        int error_class;
        MPI_Error_class(MPI_Send(out, 1, MPI_INT, world_size, 0, child), &error_class);
        CHECK_EQ(error_class, MPI_ERR_RANK);
        MPI_Type_contiguous(2, MPI_INT, &pair);
        MPI_Type_commit(&pair);
        MPI_Irecv(in, 1, pair, left, 0, child, requests);
        MPI_Issend(out, 1, pair, right, 0, child, requests + 1);
        // The requests then hold the last references.
        MPI_Type_free(&pair);
        MPI_Comm_free(&child);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK_EQ(in[1], round);
    }
    return NULL;
}

TEST(objects_are_made_and_freed_while_other_threads_communicate) {
    on_every_thread(make_and_free);
}

static void* wait_on_another_channel(void* polls) {
    for (int found = 0; polls && !found;)
        MPI_Iprobe(left, 0, comms[2], &found, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, left, 0, comms[2], MPI_STATUS_IGNORE);
    return NULL;
}

/// Rank 1's synchronous send ends only if rank 0, which has one thread on another communicator, matches it.
TEST(a_thread_on_one_communicator_moves_the_others_too) {
    if (world_size < 2)
        return;
    left = 1;
    MPI_Comm_dup(MPI_COMM_WORLD, comms + 1), MPI_Comm_dup(MPI_COMM_WORLD, comms + 2);
    for (int polls = 0; polls < 2; polls++) {
        MPI_Request request = MPI_REQUEST_NULL;
        pthread_t thread;
        if (world_rank == 0)
            MPI_Irecv(NULL, 0, MPI_INT, 1, 0, comms[1], &request);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank == 0) {
            pthread_create(&thread, NULL, wait_on_another_channel, polls ? &polls : NULL);
            pthread_join(thread, NULL);
        } else if (world_rank == 1) {
            MPI_Ssend(NULL, 0, MPI_INT, 0, 0, comms[1]);
            MPI_Send(NULL, 0, MPI_INT, 0, 0, comms[2]);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(comms + 1), MPI_Comm_free(comms + 2);
}

TEST(one_wait_takes_requests_of_many_communicators) {
    enum { count = 20 };
    MPI_Comm many[count];
    MPI_Request requests[2 * count];
    int out[count], in[count];
    for (int i = 0; i < count; i++) {
        out[i] = i;
        MPI_Comm_dup(MPI_COMM_WORLD, many + i);
        MPI_Irecv(in + i, 1, MPI_INT, MPI_ANY_SOURCE, 0, many[i], requests + i);
        MPI_Issend(out + i, 1, MPI_INT, (world_rank + 1) % world_size, 0, many[i], requests + count + i);
    }
    MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) {
        CHECK_EQ(in[i], i);
        MPI_Comm_free(many + i);
    }
}
