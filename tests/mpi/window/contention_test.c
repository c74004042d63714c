// ranks: 4
// env: TUTTI_DIRECT_RANKS=2
// abis: standard
// Every way to a word at once: its owner's loads and stores, messages and, on a fabric, an adapter's atomics.
#include "harness.h"

enum { rounds = 200 };

static MPI_Win window;
static long* base;

static void open_window(void) {
    MPI_Win_allocate(2 * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    base[0] = base[1] = 0;
    MPI_Barrier(MPI_COMM_WORLD);
}

/// Rank 0 is far quicker at its own word, so it goes on until the others have done. Gives the sum of what all added.
static long repeat(long (*step)(int round)) {
    long added = 0, total = 0;
    int round = 0, is_over = 0;
    MPI_Request others;
    while (world_rank != 0 && round < rounds)
        added += step(round++);
    MPI_Ibarrier(MPI_COMM_WORLD, &others);
    for (; !is_over; MPI_Test(&others, &is_over, MPI_STATUS_IGNORE))
        for (int burst = 0; world_rank == 0 && burst < 16; ++burst)
            added += step(round++);
    MPI_Allreduce(&added, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

static void expect_and_close(long total) {
    MPI_Win_lock(MPI_LOCK_SHARED, world_rank, 0, window);
    CHECK(world_rank != 0 || base[0] == total);
    MPI_Win_unlock(world_rank, window);
    MPI_Win_free(&window);
}

static long accumulate(int round) {
    const long ones[] = {1, 1};
    long old = 0, next = 0, found = 0;
    if (round % 4 == 0)
        MPI_Accumulate(ones, 2, MPI_LONG, 0, 0, 2, MPI_LONG, MPI_SUM, window);
    else
        MPI_Fetch_and_op(ones, &old, MPI_LONG, 0, 0, MPI_SUM, window);
    MPI_Win_flush(0, window);
    if (round % 4 != 1)
        return 1;
    next = ++old + 1;
    MPI_Compare_and_swap(&next, &old, &found, MPI_LONG, 0, 0, window);
    MPI_Win_flush(0, window);
    return 1 + (found == old);
}

TEST(no_accumulate_is_lost) {
    open_window();
    MPI_Win_lock_all(0, window);
    const long total = repeat(accumulate);
    MPI_Win_unlock_all(window);
    expect_and_close(total);
}

static long increment_or_compare(int round) {
    const int writes = round % 3 != 0;
    long words[2];
    MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
    for (int word = 0; word < 2; ++word) {
        MPI_Get(&words[word], 1, MPI_LONG, 0, word, 1, MPI_LONG, window);
        MPI_Win_flush(0, window);
        words[word] += writes;
        MPI_Put(&words[word], writes, MPI_LONG, 0, word, writes, MPI_LONG, window);
    }
    MPI_Win_unlock(0, window);
    CHECK_EQ(words[0], words[1]);
    return writes;
}

TEST(an_exclusive_lock_keeps_out_every_other) {
    open_window();
    expect_and_close(repeat(increment_or_compare));
}
