// ranks: 1 3
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// env: SHMEM_SYMMETRIC_SIZE=.5k
// OpenSHMEM starts after MPI and ends before it, again and again.
#include "harness.h"

#include <pshmem.h>
#include <sys/wait.h>
#include <unistd.h>

static long initialised = 42, zeroed;
static int puts_seen;

static int next_pe(void) {
    return (world_rank + 1) % world_size;
}

static int is_running(void) {
    int flag = -1;
    shmem_query_initialized(&flag);
    return flag;
}

void shmem_long_p(long* dest, long value, int pe) {
    ++puts_seen;
    pshmem_long_p(dest, value, pe);
}

TEST(variables_keep_their_values_through_every_start) {
    for (int start = 0; start < 3; ++start) {
        CHECK(!is_running());
        shmem_init();
        CHECK_EQ(shmem_my_pe(), world_rank);
        CHECK_EQ(shmem_g(&initialised, next_pe()), 42);
        shmem_atomic_inc(&zeroed, next_pe());
        shmem_finalize();
        CHECK_EQ(zeroed, start + 1);
    }
}

TEST(only_the_last_finalize_ends_it) {
    shmem_init();
    shmem_init();
    long* word = shmem_calloc(1, sizeof *word);
    shmem_finalize();
    CHECK(is_running());
    shmem_long_p(word, 7, next_pe());
    shmem_barrier_all();
    CHECK_EQ(*word, 7);
    CHECK_EQ(puts_seen, 1);
    shmem_finalize();
    CHECK(!is_running());
}

TEST(a_forked_child_has_variables_of_its_own) {
    shmem_init();
    const pid_t child = fork();
    if (child == 0)
        _exit((int)initialised++);
    int status = 0;
    waitpid(child, &status, 0);
    CHECK_EQ(WEXITSTATUS(status), 42);
    CHECK_EQ(initialised, 42);
    shmem_finalize();
}

TEST(the_heap_grows_aligns_and_reuses) {
    enum { large = 200 << 20, wide = 8 << 20 };
    shmem_init();
    char* first = shmem_malloc(100);
    char* big = shmem_malloc(large);
    char* aligned = shmem_align(wide, 1);
    CHECK_EQ((uintptr_t)aligned % wide, 0);
    shmem_p(big + large - 1, 1, next_pe());
    shmem_p(aligned, 2, next_pe());
    shmem_p(first + 99, 3, next_pe());
    first = shmem_realloc(first, 100000);
    CHECK(big[large - 1] == 1 && *aligned == 2 && first[99] == 3);
    shmem_free(big);
    CHECK_EQ(shmem_malloc(large), big);
    CHECK(!shmem_malloc((size_t)1 << 45) && !shmem_malloc(SIZE_MAX) && !shmem_calloc(SIZE_MAX / 2, 4));
    CHECK(!shmem_realloc(first, (size_t)1 << 45) && first[99] == 3);
    shmem_finalize();
}
