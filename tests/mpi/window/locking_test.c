// ranks: 2 4
// env: TUTTI_DIRECT_RANKS=2
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// abis: standard
#include "windows.h"

#include <unistd.h>

static long read_cell(const Window* w, int rank, int index) {
    long value = -1;
    MPI_Get(&value, 1, MPI_LONG, rank, cell(w, rank, index), 1, MPI_LONG, w->win);
    MPI_Win_flush(rank, w->win);
    return value;
}

static void write_cell(const Window* w, int rank, int index, long value) {
    MPI_Put(&value, 1, MPI_LONG, rank, cell(w, rank, index), 1, MPI_LONG, w->win);
    MPI_Win_flush(rank, w->win);
}

/// A reader that saw the two cells differ would have shared the lock with a writer.
static void add_to_both_cells(const Window* w, int rank) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, w->win);
    for (int index = 0; index < 2; ++index)
        write_cell(w, rank, index, read_cell(w, rank, index) + 1);
    MPI_Win_unlock(rank, w->win);
}

static long read_both_cells(const Window* w, int rank) {
    const long first = read_cell(w, rank, 0);
    CHECK_EQ(read_cell(w, rank, 1), first);
    return first;
}

/// Ranks 0 and 1 each hold one lock and then want the other's, behind a writer.
static void cross_over(const Window* w, int locks_all) {
    if (world_rank < 2) {
        if (locks_all)
            MPI_Win_lock_all(0, w->win);
        else
            MPI_Win_lock(MPI_LOCK_SHARED, world_rank, 0, w->win);
        read_both_cells(w, world_rank);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank >= 2) {
        add_to_both_cells(w, world_rank % 2);
        return;
    }
    usleep(30000);
    if (!locks_all)
        MPI_Win_lock(MPI_LOCK_SHARED, 1 - world_rank, 0, w->win);
    read_both_cells(w, 1 - world_rank);
    if (locks_all)
        MPI_Win_unlock_all(w->win);
    for (int rank = 0; rank < 2 && !locks_all; ++rank)
        MPI_Win_unlock(rank, w->win);
}

WINDOW_TEST(shared_locks_in_any_order_never_deadlock_against_writers, 2 * sizeof(long)) {
    for (int locks_all = 0; locks_all < 2; ++locks_all) {
        cross_over(w, locks_all);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

TEST(a_reader_may_wait_for_a_message_from_one_that_is_behind_a_writer) {
    Window window = open_window(allocated, 2 * sizeof(long));
    if (world_rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, window.win);
    } else if (world_rank == 1) {
        usleep(30000);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
        CHECK_EQ(read_both_cells(&window, 0), 0);
        MPI_Win_unlock(0, window.win);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    } else {
        add_to_both_cells(&window, 0);
    }
    close_window(&window);
}

WINDOW_TEST(readers_whose_epochs_overlap_starve_no_writer, 2 * sizeof(long)) {
    const int last = world_size - 1;
    if (world_rank == 0) {
        usleep(10000);
        add_to_both_cells(w, last);
    }
    for (long seen = world_rank == 0; !seen;) {
        MPI_Win_lock_all(0, w->win);
        seen = read_both_cells(w, last);
        usleep(3000);
        MPI_Win_unlock_all(w->win);
    }
}

WINDOW_TEST(writers_exclude_each_other_and_readers, 2 * sizeof(long)) {
    long additions = 0, total = 0;
    for (int step = 0; step < 150 * world_size; ++step) {
        const int target = random_below(world_size), writes = random_below(2);
        additions += writes;
        if (step % world_size != world_rank)
            continue;
        if (writes) {
            add_to_both_cells(w, target);
            continue;
        }
        MPI_Win_lock_all(0, w->win);
        for (int distance = 0; distance < world_size; ++distance)
            read_both_cells(w, (target + distance) % world_size);
        MPI_Win_unlock_all(w->win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(w->win);
    MPI_Allreduce(cells, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(total, additions);
}

/// Store buffering: if both ranks put, flush and then look at the other's cell, one of them must find it set.
TEST(a_flushed_put_precedes_a_load_from_another_window) {
    enum { trials = 20000, spacing = 8 };
    static int seen[trials];
    if (world_size != 2)
        return;
    Window windows[2];
    for (int each = 0; each < 2; ++each) {
        windows[each] = open_window(allocated, (MPI_Aint)sizeof(long) * trials * spacing);
        MPI_Win_lock_all(0, windows[each].win);
    }
    const volatile long* theirs = windows[1 - world_rank].memory;
    const double end = MPI_Wtime() + 2;
    int made = 0;
    for (int is_late = 0; made < trials && !is_late; ++made) {
        is_late = MPI_Wtime() > end;
        MPI_Allreduce(MPI_IN_PLACE, &is_late, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
        write_cell(&windows[world_rank], 1 - world_rank, made * spacing, 1);
        seen[made] = (int)theirs[(long)made * spacing];
    }
    MPI_Allreduce(MPI_IN_PLACE, seen, made, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    for (int trial = 0; trial < made; ++trial)
        CHECK(seen[trial]);
    for (int each = 0; each < 2; ++each) {
        MPI_Win_unlock_all(windows[each].win);
        close_window(&windows[each]);
    }
}
