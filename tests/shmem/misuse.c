// Commits the fault that its argument names. The comments give the errors, which CMakeLists.txt reads.
#include <shmem.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static long word, sync_words[SHMEM_SYNC_SIZE];
static const char* wanted;

static int is(const char* fault) {
    return strcmp(fault, wanted) == 0;
}

static void misuse_handles(void) {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    shmem_ctx_t context = SHMEM_CTX_INVALID;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &team);
    shmem_team_create_ctx(team, 0, &context);
    shmem_team_destroy(team);
    // stale_team: shmem_team_sync: the team is not a valid handle
    if (is("stale_team"))
        shmem_team_sync(team);
    // stale_context: shmem_ctx_long_g: the context, or its team, has been destroyed
    if (is("stale_context"))
        shmem_ctx_long_g(context, &word, 0);
}

int main(int argc, char** argv) {
    wanted = argv[argc - 1];
    long on_stack = 0;
    // early: shmem_long_p: called before shmem_init
    if (is("early"))
        shmem_long_p(&word, 1, 0);
    // bad_size: shmem_init: SHMEM_SYMMETRIC_SIZE is '12q'
    if (is("bad_size"))
        setenv("SHMEM_SYMMETRIC_SIZE", "12q", 1);
    shmem_init();
    if (is("none") && shmem_my_pe() == 1)
        shmem_global_exit(0);
    // private_target: shmem_long_put: the destination at 0x[0-9a-f]+ is not symmetric
    if (is("private_target"))
        shmem_long_put(&on_stack, &word, 1, 1);
    // private_wait: shmem_long_wait_until: the variable at 0x[0-9a-f]+ is not symmetric
    if (is("private_wait"))
        shmem_long_wait_until(&on_stack, SHMEM_CMP_EQ, 1);
    // too_long: shmem_getmem: the source, 1073741824 bytes at 0x[0-9a-f]+, runs past the end
    if (is("too_long"))
        shmem_getmem(&on_stack, &word, 1 << 30, 1);
    // absent_pe: shmem_long_atomic_inc: PE 2 is out of range: the PEs are 0 to 1
    if (is("absent_pe"))
        shmem_long_atomic_inc(&word, 2);
    // wide_set: shmem_barrier: the active set .* reaches PE 2
    if (is("wide_set"))
        shmem_barrier(0, 1, 2, sync_words);
    // foreign_set: shmem_barrier: the active set .* does not hold the caller, PE 0
    if (is("foreign_set"))
        shmem_barrier(1, 0, 1, sync_words);
    // bad_free: shmem_free: 0x[0-9a-f]+ is not an object of the symmetric heap
    if (is("bad_free"))
        shmem_free(&word);
    // unheld_lock: shmem_clear_lock: this PE does not hold the lock
    if (is("unheld_lock"))
        shmem_clear_lock(&word);
    misuse_handles();
    // lone_barrier: .*mismatched collectives
    if (is("lone_barrier") && shmem_my_pe() == 0)
        shmem_barrier_all();
    shmem_finalize();
    return 0;
}
