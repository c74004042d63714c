// ranks: 2 3
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// Symmetric memory that a thread, a forked child or a signal handler writes.
#include "harness.h"

#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

/// Longer than the proof of a deadlock takes.
enum { long_pause = 2 };

/// The table makes the variables take a while to copy.
static struct {
    atomic_long ticks;
    char table[32 << 20];
} state;
static long data;

static void* tick(void* stop) {
    long made = 0;
    for (; !atomic_load((atomic_int*)stop); ++made) {
        ++state.ticks;
        usleep(50);
    }
    CHECK_EQ(state.ticks, made);
    return NULL;
}

TEST(a_thread_loses_no_store_while_openshmem_starts) {
    atomic_int stop = 0;
    pthread_t thread;
    if (world_rank == 0)
        pthread_create(&thread, NULL, tick, &stop);
    while (world_rank == 0 && state.ticks == 0)
        usleep(1000);
    shmem_init();
    stop = 1;
    if (world_rank == 0)
        pthread_join(thread, NULL);
}

TEST(a_put_to_a_variable_still_precedes_a_flag_in_the_heap) {
    uint64_t* flag = shmem_calloc(1, sizeof *flag);
    const int next = (world_rank + 1) % world_size;
    for (long round = 1; round <= 200; ++round) {
        if (round % 2) {
            shmem_long_put_signal_nbi(&data, &round, 1, flag, round, SHMEM_SIGNAL_SET, next);
        } else {
            shmem_long_p(&data, round, next);
            shmem_fence();
            shmem_uint64_atomic_set(flag, round, next);
        }
        shmem_signal_wait_until(flag, SHMEM_CMP_EQ, round);
        CHECK_EQ(data, round);
        shmem_barrier_all();
    }
    shmem_free(flag);
}

static long* word;

static void set_word(int signal) {
    __atomic_store_n(word, signal, __ATOMIC_SEQ_CST);
}

TEST(a_wait_for_a_signal_handler_is_no_deadlock) {
    word = shmem_calloc(1, sizeof *word);
    signal(SIGALRM, set_word);
    alarm(long_pause);
    shmem_long_wait_until(word, SHMEM_CMP_EQ, SIGALRM);
    signal(SIGALRM, SIG_DFL);
}

TEST(a_wait_for_a_forked_child_is_no_deadlock) {
    if (fork() == 0) {
        sleep(long_pause);
        set_word(0);
        _exit(0);
    }
    shmem_long_wait_until(word, SHMEM_CMP_EQ, 0);
    CHECK(wait(NULL) > 0);
    shmem_finalize();
}
