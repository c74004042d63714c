// Each scenario makes a mistake that `mpiexec --check` finds or, with CORRECT set, does nearly the same without it.
// A comment at the end of a line names it for mistakes_test.py.
#include "scenario.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE
#define EITHER(wrong, right) (getenv("CORRECT") ? (right) : (wrong))

static int numbers[64];
static int results[64];
static MPI_Request requests[4];

static MPI_Datatype committed(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return type;
}

/// Two ints, and then `last`.
static MPI_Datatype record_ending_in(MPI_Datatype last) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){2, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, last}, &type);
    return committed(type);
}

/// Sends from rank 0 to the last rank, which has room for more.
static void pass(int count, MPI_Datatype sent, MPI_Datatype expected) {
    if (rank == 0)
        MPI_Send(numbers, count, sent, size - 1, 3, WORLD); // send
    if (rank == size - 1)
        MPI_Recv(results, 16, expected, 0, MPI_ANY_TAG, WORLD, IGNORE); // receive
}

static void other_type(void) {
    pass(4, MPI_INT, EITHER(MPI_FLOAT, MPI_2INT));
}

static void other_field(void) {
    MPI_Datatype record = record_ending_in(MPI_FLOAT);
    pass(EITHER(3, 2), MPI_INT, record);
    MPI_Type_free(&record);
}

static void raw_bytes(void) {
    MPI_Datatype row;
    MPI_Type_contiguous(4, EITHER(MPI_BYTE, MPI_PACKED), &row);
    pass(2, committed(row), MPI_INT);
    pass(2, MPI_INT, row);
    pass(2, MPI_BYTE, MPI_BYTE);
    MPI_Type_free(&row);
}

/// The receives complete in the other order, so each must be compared with its own message.
static void overtaken(void) {
    if (rank == 0) {
        MPI_Isend(numbers, 1, MPI_INT, 1, 0, WORLD, &requests[0]); // first_isend
        MPI_Isend(numbers, 1, MPI_FLOAT, 1, 0, WORLD, &requests[1]);
    } else if (rank == 1) {
        MPI_Irecv(results, 1, EITHER(MPI_FLOAT, MPI_INT), MPI_ANY_SOURCE, 0, WORLD, &requests[0]); // first_irecv
        MPI_Irecv(results + 1, 1, MPI_FLOAT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
    }
    for (int index = 1; rank < 2 && index >= 0; --index)
        MPI_Wait(&requests[index], IGNORE);
}

static void probed_buffered(void) {
    static char room[4096];
    MPI_Message message;
    MPI_Buffer_attach(room, sizeof room);
    if (rank == 0)
        MPI_Bsend(numbers, 2, MPI_INT, 1, 0, WORLD); // bsend
    if (rank == 1) {
        MPI_Mprobe(0, 0, WORLD, &message, IGNORE);
        MPI_Mrecv(results, 2, EITHER(MPI_UNSIGNED, MPI_INT), &message, IGNORE); // mrecv
    }
}

static void replaced(void) {
    MPI_Datatype type = rank == 1 ? EITHER(MPI_FLOAT, MPI_INT) : MPI_INT;
    int next = rank == 0 ? 1 : MPI_PROC_NULL;
    MPI_Sendrecv_replace(numbers, 2, type, next, 0, rank == 1 ? 0 : MPI_PROC_NULL, 0, WORLD, IGNORE); // replace
}

static void broadcast(void) {
    MPI_Bcast(numbers, 2, rank == 2 ? EITHER(MPI_FLOAT, MPI_INT) : MPI_INT, 0, WORLD); // bcast
}

static void reduction(void) {
    MPI_Datatype type = rank == 2 ? EITHER(MPI_FLOAT, MPI_INT) : MPI_INT;
    MPI_Iallreduce(MPI_IN_PLACE, numbers, 2, type, MPI_SUM, WORLD, requests); // iallreduce
    MPI_Wait(requests, IGNORE);
}

static void short_block(void) {
    int count = rank == 2 ? EITHER(1, 2) : 2;
    MPI_Gatherv(numbers, count, MPI_INT, results, (int[]){2, 2, 2}, (int[]){0, 2, 4}, MPI_INT, 0, WORLD); // gatherv
}

static void changed(void) {
    MPI_Datatype evens;
    MPI_Type_vector(4, 1, 2, MPI_INT, &evens);
    MPI_Send_init(numbers, 1, committed(evens), rank, 0, WORLD, requests); // send_init
    for (int round = 0; round < 2; ++round) {
        ++numbers[0];
        MPI_Start(requests);
        MPI_Recv(results, 4, MPI_INT, rank, 0, WORLD, IGNORE);
        numbers[EITHER(2, 3)] += round;
        MPI_Wait(requests, IGNORE); // wait
    }
    MPI_Request_free(requests);
    MPI_Type_free(&evens);
}

static void overlapped(void) {
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Irecv(results, 1, committed(column), rank, 0, WORLD, &requests[0]);     // first_column
    MPI_Irecv(results + EITHER(4, 1), 1, column, rank, 0, WORLD, &requests[1]); // second_column
    MPI_Isend(numbers, 4, MPI_INT, rank, 0, WORLD, &requests[2]);
    MPI_Isend(numbers, 4, MPI_INT, rank, 0, WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&column);
}

static void overlapped_by_collective(void) {
    MPI_Isend(numbers, 4, MPI_INT, rank, 0, WORLD, requests);                   // pending_isend
    MPI_Allreduce(results, numbers + EITHER(3, 4), 2, MPI_INT, MPI_SUM, WORLD); // allreduce
    MPI_Recv(results, 4, MPI_INT, rank, 0, WORLD, IGNORE);
    MPI_Wait(requests, IGNORE);
}

static void buffering(void) {
    const int receives_first = EITHER(0, rank == 0);
    if (receives_first)
        MPI_Recv(results, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
    MPI_Send(numbers, 1, MPI_INT, (rank + 1) % size, 0, WORLD); // ring_send
    if (!receives_first)
        MPI_Recv(results, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
}

static void no_epoch(void) {
    MPI_Win window;
    MPI_Win_create(results, sizeof results, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_fence(EITHER(MPI_MODE_NOSUCCEED, 0), window);
    MPI_Put(numbers, 1, MPI_INT, 0, rank, 1, MPI_INT, window); // put
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void say_ended(void) {
    puts("ended");
}

static void leftovers(void) {
    MPI_Comm copy;
    MPI_Datatype types[2];
    atexit(say_ended);
    MPI_Comm_dup(WORLD, &copy); // dup
    for (int index = 0; index < 2; ++index)
        MPI_Type_contiguous(2, MPI_INT, &types[index]);                // contiguous
    MPI_Irecv(results, 1, MPI_INT, MPI_ANY_SOURCE, 9, copy, requests); // irecv
    if (rank == 0)
        MPI_Send(numbers, 1, MPI_INT, 1, 5, WORLD); // stray_send
    if (EITHER(1, 0))
        return;
    if (rank == 1)
        MPI_Recv(results + 1, 1, MPI_INT, 0, 5, WORLD, IGNORE);
    MPI_Cancel(requests);
    MPI_Wait(requests, IGNORE);
    MPI_Type_free(&types[0]);
    MPI_Type_free(&types[1]);
    MPI_Comm_free(&copy);
}

/// A request may be freed instead of completed, and then only the message tells that nothing received it.
static void freed_send(void) {
    if (rank == 0) {
        MPI_Isend(numbers, 1, MPI_INT, 2, 6, WORLD, requests); // freed_isend
        MPI_Request_free(requests);
    }
    if (rank == 2 && EITHER(0, 1))
        MPI_Recv(results, 1, MPI_INT, 0, 6, WORLD, IGNORE);
}

static MPI_Win window_of_results(void) {
    MPI_Win window;
    MPI_Win_create(results, sizeof results, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    return window;
}

static void changed_origin(void) {
    MPI_Win window = window_of_results();
    MPI_Win_lock_all(0, window);
    MPI_Put(numbers, 1, MPI_INT, 0, rank, 1, MPI_INT, window); // origin_put
    MPI_Rget(numbers + 1, 1, MPI_INT, 0, size, 1, MPI_INT, window, requests);
    MPI_Wait(requests, IGNORE);
    numbers[EITHER(0, 1)]++;
    MPI_Win_flush_local(0, window); // flush_local
    numbers[0]++;
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void own_conflict(void) {
    MPI_Win window = window_of_results();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Put(numbers, 4, MPI_INT, 1, 0, 4, MPI_INT, window); // own_put
    EITHER(MPI_Win_flush_local, MPI_Win_flush)(1, window);
    MPI_Get(numbers + 8, 4, MPI_INT, 1, 2, 4, MPI_INT, window); // own_get
    MPI_Win_unlock(1, window);
    MPI_Win_free(&window);
}

/// The columns interleave, and accumulates may meet.
static void access_rank_0(MPI_Win window) {
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Accumulate(numbers, 1, MPI_INT, 0, 32, 1, MPI_INT, MPI_SUM, window);
    if (rank > 0)
        MPI_Put(numbers, 4, MPI_INT, 0, EITHER(4 * rank, rank), 1, column, window); // column_put
    MPI_Type_free(&column);
}

static void fence_conflict(void) {
    MPI_Win window = window_of_results();
    MPI_Win_fence(0, window);
    access_rank_0(window);
    MPI_Win_fence(0, window);
    MPI_Get(numbers + 8, 16, MPI_INT, 0, 0, 16, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void posted_conflict(void) {
    MPI_Win window = window_of_results();
    MPI_Group all;
    MPI_Comm_group(WORLD, &all);
    for (int epoch = 0; epoch < 2; epoch++) {
        MPI_Win_post(all, 0, window);
        MPI_Win_start(all, 0, window);
        if (epoch == 0)
            access_rank_0(window);
        else
            MPI_Get(numbers + 8, 16, MPI_INT, 0, 0, 16, MPI_INT, window);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
    }
    MPI_Group_free(&all);
    MPI_Win_free(&window);
}

static void* ask_in_thread(void* unused) {
    int answer = 0;
    if (EITHER(1, 0))
        MPI_Comm_rank(WORLD, &answer); // thread_call
    MPI_Is_thread_main(&answer);
    return unused;
}

static void other_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, ask_in_thread, NULL);
    pthread_join(thread, NULL);
}

static void* probe_in_thread(void* unused) {
    for (int found = 0; rank == 0 && EITHER(1, 0); usleep(1000))
        MPI_Iprobe(0, 0, WORLD, &found, IGNORE); // thread_probe
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

/// For MPI_THREAD_SERIALIZED.
static void two_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, probe_in_thread, NULL);
    if (rank == 0 && EITHER(1, 0))
        MPI_Recv(results, 1, MPI_INT, 0, 0, WORLD, IGNORE); // main_receive
    pthread_join(thread, NULL);
}

static void freed_partitioned(void) {
#if MPI_VERSION >= 4
    MPI_Psend_init(numbers, 1, 1, MPI_INT, rank, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(results, 1, 1, MPI_INT, rank, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready(0, requests[0]);
    MPI_Waitall(EITHER(1, 2), requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]); // free_partitioned
#endif
}

static void unfreed_group(void) {
    MPI_Group group;
    MPI_Comm_group(WORLD, &group); // group
}

static void several(void) {
    for (int round = 0; round < 2; round++)
        other_type();
    other_thread();
    atexit(say_ended);
}

const struct Scenario scenarios[] = {
    SCENARIO(other_type),      SCENARIO(other_field),  SCENARIO(raw_bytes),         SCENARIO(overtaken),
    SCENARIO(probed_buffered), SCENARIO(replaced),     SCENARIO(broadcast),         SCENARIO(reduction),
    SCENARIO(short_block),     SCENARIO(changed),      SCENARIO(overlapped),        SCENARIO(overlapped_by_collective),
    SCENARIO(buffering),       SCENARIO(no_epoch),     SCENARIO(leftovers),         SCENARIO(freed_send),
    SCENARIO(changed_origin),  SCENARIO(own_conflict), SCENARIO(fence_conflict),    SCENARIO(posted_conflict),
    SCENARIO(other_thread),    SCENARIO(two_threads),  SCENARIO(freed_partitioned), SCENARIO(unfreed_group),
    SCENARIO(several),         {NULL, NULL},
};
