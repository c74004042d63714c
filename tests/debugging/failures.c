// Each scenario fails or hangs in its own way or, with CORRECT set, does nearly the same without that.
#define _GNU_SOURCE
#include "scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE
#define EITHER(wrong, right) (getenv("CORRECT") ? (right) : (wrong))

static int number;

static void store(int* place) {
    *place = 1; // store
}

static void crash(void) {
    if (rank == 1)
        store(EITHER(NULL, &number)); // call_store
    MPI_Barrier(WORLD);
}

static void crash_everywhere(void) {
    MPI_Barrier(WORLD);
    store(EITHER(NULL, &number)); // all_store
}

static void bad_buffer(void) {
    MPI_Sendrecv(EITHER((int*)64, &size), 1, MPI_INT, 0, 0, &number, 1, MPI_INT, 0, 0, WORLD, IGNORE); // sendrecv
}

static int descend(long depth) {                    // NOLINT(misc-no-recursion)
    return depth == 0 ? 0 : descend(depth - 1) + 1; // descend
}

static void overflow(void) {
    number = descend(EITHER(-1, 10));
}

static void c_abort(void) {
    if (EITHER(1, 0))
        abort(); // abort
}

static void add_badly(void* in, void* inout, int* count, MPI_Datatype* type) { // NOLINT
    (void)in, (void)count, (void)type;
    store(EITHER(NULL, inout)); // operation
}

static void crash_in_callback(void) {
    MPI_Op operation;
    MPI_Op_create(add_badly, 1, &operation);
    MPI_Reduce_local(&size, &number, 1, MPI_INT, operation); // reduce
}

static void mpi_abort(void) {
    if (rank == 1 && EITHER(1, 0))
        MPI_Abort(WORLD, 5); // mpi_abort
    MPI_Barrier(WORLD);
}

static void fatal_error(void) {
    MPI_Send(&number, 1, MPI_INT, EITHER(size, MPI_PROC_NULL), 0, WORLD); // bad_send
}

static void say_and_exit(int signal) {
    _exit(write(STDOUT_FILENO, "own handler\n", 12) + signal);
}

__attribute__((constructor)) static void install_own_handler(void) {
    if (getenv("OWN_HANDLER"))
        signal(SIGSEGV, say_and_exit);
}

static void crash_in_child(void) {
    int status = 0;
    if (fork() == 0)
        store(NULL);
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void wait_for_neighbour(void) {
    MPI_Recv(&number, 1, MPI_INT, EITHER((rank + 1) % size, MPI_PROC_NULL), 0, WORLD, IGNORE); // receive
}

static void deadlock(void) {
    rank == 0 ? wait_for_neighbour() : (void)MPI_Barrier(EITHER(WORLD, MPI_COMM_SELF)); // branch
}

static void compute(void) {
    // clang-format off
    for (;;) sched_getcpu(); // compute
    // clang-format on
}

static void one_computes(void) {
    MPI_Barrier(WORLD);
    if (rank == 0 && puts("ready") >= 0 && fflush(stdout) == 0)
        compute();
    wait_for_neighbour(); // others_wait
}

static void* rest(void* unused) {
    pause(); // rest
    return unused;
}

/// The thread could make a call, so nothing is proved.
static void deadlock_beside_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, rest, NULL);
    wait_for_neighbour();
}

static void* work_and_send(void* unused) {
    for (const double end = MPI_Wtime() + 4; rank == 0 && MPI_Wtime() < end;) {
    }
    if (rank == 0)
        MPI_Send(&number, 1, MPI_INT, size - 1, 0, WORLD);
    return unused;
}

static void wait_beside_working_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work_and_send, NULL);
    wait_for_neighbour();
    if (rank > 0)
        MPI_Send(&number, 1, MPI_INT, rank - 1, 0, WORLD);
    pthread_join(thread, NULL);
}

static void meet(void) {
    MPI_Barrier(WORLD);
    printf("%d %d\n", rank, getpid());
}

void crash_in_template(void);

const struct Scenario scenarios[] = {
    SCENARIO(crash),
    SCENARIO(crash_everywhere),
    SCENARIO(bad_buffer),
    SCENARIO(overflow),
    SCENARIO(c_abort),
    SCENARIO(crash_in_callback),
    SCENARIO(mpi_abort),
    SCENARIO(fatal_error),
    SCENARIO(crash_in_child),
    SCENARIO(deadlock),
    SCENARIO(one_computes),
    SCENARIO(deadlock_beside_thread),
    SCENARIO(wait_beside_working_thread),
    SCENARIO(meet),
    SCENARIO(crash_in_template),
    {NULL, NULL},
};
