// ranks: 1 2 5
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// env: TUTTI_DIRECT_RANKS=2
// env: TUTTI_TRANSPORTS=ofi FI_PROVIDER=tcp TUTTI_INTERFACES=lo
// env: TUTTI_TRANSPORTS=ofi FI_PROVIDER=shm
// OpenSHMEM starts before MPI and ends after it.
#include "harness.h"

#include <sched.h>
#include <shmem.h>

static int me, pes, next, previous;

TEST(long_transfers_arrive_whole) {
    enum { count = 100000 };
    static int sent[count], fetched[count];
    int* heap = shmem_malloc(sizeof sent);
    for (int index = 0; index < count; ++index)
        sent[index] = index + me;
    shmem_put_nbi(heap, sent, count, next);
    shmem_pe_quiet(&next, 1);
    shmem_get(fetched, heap, count, next);
    shmem_barrier_all();
    for (int index = 0; index < count; ++index)
        CHECK(heap[index] == index + previous && fetched[index] == index + me);
    shmem_free(heap);
}

TEST(interleaved_blocks_leave_the_gaps_alone) {
    static short spread[12];
    const short row[6] = {1, 2, 3, 4, 5, 6};
    short back[8] = {0};
    shmem_ibput(spread, row, 5, 2, 2, 3, next);
    shmem_barrier_all();
    shmem_ibget(back, spread, 3, 5, 2, 3, next);
    for (int index = 0; index < 12; ++index)
        CHECK_EQ(spread[index], index % 5 < 2 ? row[index / 5 * 2 + index % 5] : 0);
    for (int index = 0; index < 8; ++index)
        CHECK_EQ(back[index], index % 3 < 2 ? row[index / 3 * 2 + index % 3] : 0);
}

TEST(pointers_reach_the_shared_team_and_constants_can_be_read) {
    static int number;
    static const int constant = 9;
    number = me;
    shmem_barrier_all();
    for (int pe = 0; pe < pes; ++pe) {
        const int* view = shmem_ptr(&number, pe);
        CHECK_EQ(view ? *view : -1, shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) < 0 ? -1 : pe);
        CHECK(!shmem_ptr(&pe, pe) && !shmem_addr_accessible(&pe, pe));
        CHECK_EQ(shmem_g(&constant, pe), 9);
    }
}

TEST(atomics_by_message_and_by_instruction_lose_nothing) {
    static long counter;
    long own = 0;
    static long made, made_by_all, finished;
    // The owner keeps adding for as long as the others do.
    for (; own < 200 || (me == 0 && shmem_atomic_fetch(&finished, 0) < pes - 1); ++own)
        shmem_atomic_fetch_inc(&counter, 0);
    shmem_atomic_inc(&finished, 0);
    made = own;
    shmem_sum_reduce(SHMEM_TEAM_WORLD, &made_by_all, &made, 1);
    CHECK_EQ(shmem_g(&counter, 0), made_by_all);
}

TEST(a_target_that_never_calls_the_library_is_served) {
    static int flag;
    if (me == 0)
        for (int pe = 1; pe < pes; ++pe)
            CHECK_EQ(shmem_atomic_swap(&flag, 1, pe), 0);
    while (me != 0 && !__atomic_load_n(&flag, __ATOMIC_ACQUIRE))
        sched_yield();
}

TEST(a_signal_follows_its_data) {
    enum { count = 5000 };
    static double sent[count], received[count];
    static uint64_t signal;
    sent[count - 1] = me + 0.5;
    shmem_put_signal_nbi(received, sent, count, &signal, 3, SHMEM_SIGNAL_ADD, next);
    CHECK_EQ(shmem_signal_wait_until(&signal, SHMEM_CMP_GT, 0), 3);
    CHECK_EQ(received[count - 1], previous + 0.5);
}

TEST(waits_on_many_honour_the_mask_and_the_sign) {
    static short words[4] = {-1, 5, -3, -4};
    const int excluded[4] = {0, 0, 1, 0};
    size_t indices[4];
    CHECK_EQ(shmem_wait_until_some(words, 4, indices, excluded, SHMEM_CMP_LT, 0), 2);
    CHECK(indices[0] == 0 && indices[1] == 3);
    CHECK(!shmem_test_all(words, 4, excluded, SHMEM_CMP_LT, 0));
    CHECK(shmem_wait_until_any(words + 2, 1, excluded + 2, SHMEM_CMP_EQ, 0) == SIZE_MAX);
    unsigned seen = 0;
    for (int call = 0; call < 100; ++call)
        seen |= 1U << shmem_test_any(words, 4, NULL, SHMEM_CMP_LT, 0);
    CHECK_EQ(seen, 1 | 4 | 8);
}

TEST(a_lock_excludes_and_ends_as_zero) {
    static long lock, guarded;
    for (int turn = 0; turn < 20; ++turn) {
        if (turn % 2 || shmem_test_lock(&lock))
            shmem_set_lock(&lock);
        shmem_p(&guarded, shmem_g(&guarded, 0) + 1, 0);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
    CHECK_EQ(shmem_g(&guarded, 0), 20 * pes);
    CHECK_EQ(lock, 0);
}

TEST(a_context_numbers_pes_as_its_team_does) {
    static int origin = -1;
    shmem_team_t reversed = SHMEM_TEAM_INVALID;
    shmem_ctx_t context = SHMEM_CTX_INVALID;
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes + 1, NULL, 0, &reversed) != 0);
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -1, pes, NULL, 0, &reversed), 0);
    CHECK_EQ(shmem_team_create_ctx(reversed, 0, &context), 0);
    shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    shmem_p(context, &origin, me, me);
    shmem_ctx_session_stop(context);
    shmem_ctx_quiet(context);
    shmem_sync(reversed);
    CHECK_EQ(origin, pes - 1 - me);
    shmem_team_destroy(reversed);
}

TEST(scans_work_in_place) {
    static int inclusive, exclusive;
    inclusive = exclusive = me + 1;
    shmem_sum_inscan(SHMEM_TEAM_WORLD, &inclusive, &inclusive, 1);
    shmem_sum_exscan(SHMEM_TEAM_WORLD, &exclusive, &exclusive, 1);
    CHECK_EQ(inclusive, (me + 1) * (me + 2) / 2);
    CHECK_EQ(exclusive, me * (me + 1) / 2);
}

TEST(collect_and_strided_alltoall_place_each_block) {
    int* sent = shmem_calloc(2 * pes, sizeof(int));
    int* received = shmem_calloc(3 * pes * pes, sizeof(int));
    for (int index = 0; index < 2 * pes; ++index)
        sent[index] = 100 * me + index;
    shmem_alltoalls(SHMEM_TEAM_WORLD, received, sent, 3, 2, 1);
    for (int index = 0; index < 3 * pes; ++index)
        CHECK_EQ(received[index], index % 3 ? 0 : 100 * (index / 3) + 2 * me);
    shmem_collect(SHMEM_TEAM_WORLD, received, sent, me);
    for (int pe = 0, place = 0; pe < pes; ++pe)
        for (int index = 0; index < pe; ++index)
            CHECK_EQ(received[place++], 100 * pe + index);
    shmem_free(received);
    shmem_free(sent);
}

TEST(only_a_teams_root_receives_its_own_broadcast) {
    static long sent, by_team = -1, by_set = -1, sync_words[SHMEM_BCAST_SYNC_SIZE];
    sent = me;
    shmem_broadcast(SHMEM_TEAM_WORLD, &by_team, &sent, 1, pes - 1);
    CHECK_EQ(by_team, pes - 1);
    const int evens = (pes + 1) / 2;
    if (me % 2 == 0)
        shmem_broadcast64(&by_set, &sent, 1, evens - 1, 0, 1, evens, sync_words);
    CHECK_EQ(by_set, me % 2 || me == 2 * (evens - 1) ? -1 : 2 * (evens - 1));
}

int main(int argc, char** argv) {
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    next = (me + 1) % pes;
    previous = (me + pes - 1) % pes;
    MPI_Init(&argc, &argv);
    run_tests(argc, argv);
    MPI_Finalize();
    shmem_barrier_all();
    shmem_finalize();
    return 0;
}
