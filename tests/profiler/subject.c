// Programs to profile; the argument chooses one. Tests find a line by the comment at its end.
#include "work.h"

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { steps = 8, delay = 30000 };

static int rank;
static int size;
static char data[4096];

static int left(void) {
    return (rank + size - 1) % size;
}

static int right(void) {
    return (rank + 1) % size;
}

/// Every rank works as long as the others in all, but rank 1 sends after its work and rank 0 receives before its own.
static void late_sender(void) {
    for (int step = 0; step < steps; ++step) {
        if (rank == 0)
            MPI_Recv(data, 8, MPI_CHAR, MPI_ANY_SOURCE, step, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // early receive
        usleep(delay);
        if (rank == 1)
            MPI_Send(data, 8, MPI_CHAR, 0, step, MPI_COMM_WORLD); // late send
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void exchange(MPI_Comm comm) {
    MPI_Request requests[4];
    MPI_Irecv(data, 100, MPI_CHAR, left(), 0, comm, &requests[0]);
    MPI_Irecv(data + 100, 100, MPI_CHAR, right(), 1, comm, &requests[1]);
    MPI_Isend(data + 200, 100, MPI_CHAR, right(), 0, comm, &requests[2]);
    MPI_Isend(data + 200, 100, MPI_CHAR, left(), 1, comm, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE); // halo
}

/// Rank 1 keeps its neighbours waiting, and they theirs. The communicator numbers the ranks backwards.
static void late_neighbour(void) {
    const int is_slow = rank == 1;
    MPI_Comm backwards;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
    MPI_Comm_rank(backwards, &rank);
    for (int step = 0; step < steps; ++step) {
        usleep(is_slow ? delay : 0);
        exchange(backwards);
    }
    MPI_Comm_free(&backwards);
}

static void late_for_probe(void) {
    MPI_Message message;
    if (rank == 0) {
        MPI_Mprobe(1, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE); // probe
        MPI_Mrecv(data, 8, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    } else {
        usleep(steps * delay);
        MPI_Send(data, 8, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    }
}

static void imbalance(void) {
    for (int step = 0; step < steps; ++step) {
        usleep(rank == size - 1 ? delay + 5000 : 5000);
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_CHAR, MPI_BOR, MPI_COMM_WORLD); // sum
    }
}

static void balanced(void) {
    for (int step = 0; step < 2 * steps; ++step) {
        compute(4000);
        exchange(MPI_COMM_WORLD);
        compute(2000);
        MPI_Bcast(data, 8, MPI_CHAR, 0, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_CHAR, MPI_BOR, MPI_COMM_WORLD);
    }
}

/// Each rank moves 1 + 2 * 16 + 256 + 1024 + 4 bytes to its right.
static void assorted(void) {
    MPI_Sendrecv_replace(data, 1, MPI_CHAR, right(), 0, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Request requests[2];
    MPI_Send_init(data, 4, MPI_INT, right(), 7, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv_init(data + 16, 4, MPI_INT, left(), 7, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 2; ++round) {
        MPI_Startall(2, requests);
        for (int index = 0; index != MPI_UNDEFINED;)
            MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Win window;
    char* base;
    MPI_Win_allocate(2048, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(data, 256, MPI_CHAR, right(), 0, 256, MPI_CHAR, window);
    MPI_Get(data + 256, 1024, MPI_CHAR, left(), 256, 1024, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right(), 0, window);
    MPI_Accumulate(data, 1, MPI_INT, right(), 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(right(), window);
    MPI_Win_free(&window);

    MPI_Irecv(data, 1, MPI_CHAR, left(), 9, MPI_COMM_WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Ibcast(data + 1, 5, MPI_CHAR, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    MPI_Bcast(data, 5, MPI_CHAR, 1, MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Send(data, 64, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    if (MPI_Send(data, 64, MPI_CHAR, right(), -5, MPI_COMM_WORLD) == MPI_SUCCESS)
        abort();
}

/// Several times as many events as a trace buffer holds.
static void* talk_to_self(void* tag) {
    for (int round = 0; round < 20000; ++round) {
        char byte = 0;
        MPI_Sendrecv_replace(&byte, 1, MPI_CHAR, rank, *(int*)tag, rank, *(int*)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void threads(void) {
    int tags[2] = {0, 1};
    pthread_t workers[2];
    for (int index = 0; index < 2; ++index)
        pthread_create(&workers[index], NULL, talk_to_self, &tags[index]);
    for (int index = 0; index < 2; ++index)
        pthread_join(workers[index], NULL);
}

/// Rank 0 is in MPI_Ssend before rank 1 goes on.
static void fail_by(const char* cause) {
    if (rank == 0) {
        MPI_Ssend(data, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD); // stranded
        return;
    }
    MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // last call
    if (strcmp(cause, "crash") == 0)
        raise(SIGKILL);
    if (strcmp(cause, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 42);
    MPI_Barrier(MPI_COMM_WORLD); // stuck
}

static void await_input(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d ranks\n", size);
        fflush(stdout);
        getchar();
    }
}

static void hostile(void);

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } programs[] = {{"late_sender", late_sender},
                    {"late_neighbour", late_neighbour},
                    {"late_for_probe", late_for_probe},
                    {"imbalance", imbalance},
                    {"balanced", balanced},
                    {"assorted", assorted},
                    {"threads", threads},
                    {"await_input", await_input},
                    {"hostile", hostile}};
    const int count = sizeof programs / sizeof *programs;
    int level = strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    int chosen = 0;
    while (chosen < count && strcmp(argv[1], programs[chosen].name) != 0)
        ++chosen;
    if (chosen < count)
        programs[chosen].run();
    else
        fail_by(argv[1]);
    MPI_Finalize();
    // The process then ends only if no other thread is left, and ThreadSanitizer has one.
    if (strcmp(argv[1], "threads") == 0 && !getenv("TSAN_OPTIONS"))
        pthread_exit(NULL);
    return 0;
}

#line 1 "<img src=x onerror=document.title=7*7>\033[31m\xff.c"
static void hostile(void) {
    usleep(rank == 0 ? steps * delay : 0);
    MPI_Barrier(MPI_COMM_WORLD);
}
