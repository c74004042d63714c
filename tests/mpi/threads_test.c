// ranks: 1 2
// env: TUTTI_SPIN_MICROSECONDS=0
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
#include "harness.h"

#include <pthread.h>

THREAD_LEVEL(MPI_THREAD_MULTIPLE);

enum { THREADS = 4, ROUNDS = 200, LARGE = 30000 };

static void on_every_thread(void* (*work)(void*)) {
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK_EQ(pthread_create(threads + i, NULL, work, numbers + i), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void* exchange_on_own_tag(void* number) {
    static int out[THREADS][LARGE], in[THREADS][LARGE];
    const int tag = *(int*)number;
    const int other = world_size - 1 - world_rank;
    for (int round = 0; round < ROUNDS; round++) {
        const int count = round % 10 ? 1 : LARGE;
        out[tag][count - 1] = round * THREADS + tag;
        MPI_Sendrecv(out[tag], count, MPI_INT, other, tag, in[tag], count, MPI_INT, other, tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        CHECK_EQ(in[tag][count - 1], round * THREADS + tag);
    }
    return NULL;
}

TEST(threads_exchange_at_once) {
    on_every_thread(exchange_on_own_tag);
}

static void* pass_round_the_threads(void* number) {
    const int me = *(int*)number;
    for (int round = 0; round < ROUNDS; round++) {
        int token = round * THREADS;
        if (me > 0 || round > 0)
            MPI_Recv(&token, 1, MPI_INT, 0, me, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        CHECK_EQ(token, round * THREADS + me);
        if (++token < ROUNDS * THREADS)
            MPI_Ssend(&token, 1, MPI_INT, 0, (me + 1) % THREADS, MPI_COMM_SELF);
    }
    return NULL;
}

TEST(a_blocked_thread_lets_the_others_in) {
    on_every_thread(pass_round_the_threads);
}

static MPI_Comm comms[THREADS];

static void* reduce_on_own_communicator(void* number) {
    const int me = *(int*)number;
    for (int round = 0; round < ROUNDS; round++) {
        int sum = round + me;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comms[me]);
        CHECK_EQ(sum, world_size * (round + me));
    }
    MPI_Comm_free(comms + me);
    return NULL;
}

TEST(collectives_on_different_communicators_run_at_once) {
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, comms + i);
    on_every_thread(reduce_on_own_communicator);
}
