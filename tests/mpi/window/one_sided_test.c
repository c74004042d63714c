// ranks: 1 2 4
// env: TUTTI_DIRECT_RANKS=1
// env: TUTTI_DIRECT_RANKS=2 TUTTI_EAGER_LIMIT=0
// env: TUTTI_TRANSPORTS=tcp
// env: TUTTI_TRANSPORTS=ofi FI_PROVIDER=tcp TUTTI_INTERFACES=lo
#include "windows.h"

enum { many = 40000 };
static long sent[many];
static long got[many];

/// Lengths on both sides of a cache line, an order's own room, a packet and the eager limit.
static const int lengths[] = {0, 1, 3, 4, 125, 126, 3000, many};
enum { length_count = sizeof lengths / sizeof *lengths };

static void fill(long* values, int count, int rank, int round) {
    for (int i = 0; i < count; ++i)
        values[i] = (i * 100L + round) * 100 + rank;
}

static void check_filled(const long* values, int count, int rank, int round) {
    for (int i = 0; i < count; ++i)
        if (values[i] != (i * 100L + round) * 100 + rank)
            FAIL("element %d of %d is %ld", i, count, values[i]);
}

static void put_right(const Window* w, int count, int round) {
    fill(sent, count, world_rank, round);
    MPI_Put(sent, count, MPI_LONG, right_rank(), cell(w, right_rank(), 0), count, MPI_LONG, w->win);
}

static void get_right(const Window* w, int count) {
    MPI_Get(got, count, MPI_LONG, right_rank(), cell(w, right_rank(), 0), count, MPI_LONG, w->win);
}

static MPI_Group group_of(int rank) {
    MPI_Group world;
    MPI_Group one;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &one);
    MPI_Group_free(&world);
    return one;
}

WINDOW_TEST(fences_separate_puts_and_gets, sizeof sent) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    for (int round = 0; round < length_count; ++round) {
        put_right(w, lengths[round], round);
        MPI_Win_fence(MPI_MODE_NOSTORE, w->win);
        check_filled(cells, lengths[round], left_rank(), round);
        get_right(w, lengths[round]);
        MPI_Win_fence(0, w->win);
        check_filled(got, lengths[round], world_rank, round);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
}

WINDOW_TEST(a_start_waits_for_the_post_and_a_wait_for_the_data, sizeof sent) {
    MPI_Group left = group_of(left_rank());
    MPI_Group right = group_of(right_rank());
    for (int round = 0; round < length_count; ++round) {
        memset(cells, 0, sizeof sent);
        MPI_Win_post(left, 0, w->win);
        MPI_Win_start(right, 0, w->win);
        put_right(w, lengths[round], round);
        MPI_Win_complete(w->win);
        if (round % 2 == 0)
            MPI_Win_wait(w->win);
        for (int is_over = round % 2 == 0; !is_over;)
            MPI_Win_test(w->win, &is_over);
        check_filled(cells, lengths[round], left_rank(), round);
    }
    MPI_Win_post(MPI_GROUP_EMPTY, MPI_MODE_NOCHECK, w->win);
    MPI_Win_start(MPI_GROUP_EMPTY, MPI_MODE_NOCHECK, w->win);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
    MPI_Group_free(&left);
    MPI_Group_free(&right);
}

WINDOW_TEST(a_local_flush_frees_the_buffers, sizeof sent) {
    MPI_Win_lock(MPI_LOCK_SHARED, right_rank(), MPI_MODE_NOCHECK, w->win);
    for (int round = 0; round < length_count; ++round) {
        put_right(w, lengths[round], round);
        MPI_Win_flush_local(right_rank(), w->win);
        memset(sent, 0, sizeof sent);
        MPI_Win_flush(right_rank(), w->win);
        get_right(w, lengths[round]);
        MPI_Win_flush_local_all(w->win);
        check_filled(got, lengths[round], world_rank, round);
    }
    MPI_Win_unlock(right_rank(), w->win);
}

WINDOW_TEST(requests_complete_their_operations, sizeof sent) {
    const int to = right_rank();
    const MPI_Aint at = cell(w, to, 0);
    MPI_Request requests[2];
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < length_count; ++round) {
        const int n = lengths[round];
        fill(sent, n, world_rank, round);
        MPI_Rput(sent, n, MPI_LONG, to, at, n, MPI_LONG, w->win, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        for (int i = 0; i < n; ++i)
            sent[i] = 100;
        MPI_Win_flush(to, w->win);
        MPI_Raccumulate(sent, n, MPI_LONG, to, at, n, MPI_LONG, MPI_SUM, w->win, &requests[0]);
        MPI_Rget_accumulate(sent, n, MPI_LONG, got, n, MPI_LONG, to, at, n, MPI_LONG, MPI_SUM, w->win, &requests[1]);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        check_filled(got, n, world_rank, round + 1);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Win_flush(to, w->win);
        MPI_Rget(got, n, MPI_LONG, to, at, n, MPI_LONG, w->win, requests);
        for (int is_done = 0; !is_done;)
            MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
        check_filled(got, n, world_rank, round + 2);
    }
    MPI_Win_unlock_all(w->win);
}

WINDOW_TEST(a_long_epoch_loses_nothing, sizeof sent) {
    enum { put_count = 5000 };
    fill(sent, put_count, world_rank, 0);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < put_count; ++i)
        MPI_Put(&sent[i], 1, MPI_LONG, right_rank(), cell(w, right_rank(), i), 1, MPI_LONG, w->win);
    MPI_Win_fence(0, w->win);
    check_filled(cells, put_count, left_rank(), 0);
}

WINDOW_TEST(an_exclusive_lock_excludes_writers_and_readers, 2 * sizeof(long)) {
    enum { rounds = 40 };
    for (int round = 0; round < rounds; ++round) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        for (int i = 0; i < 2; ++i) {
            MPI_Get(got, 1, MPI_LONG, 0, cell(w, 0, i), 1, MPI_LONG, w->win);
            MPI_Win_flush(0, w->win);
            sent[i] = got[0] + 1;
            MPI_Put(&sent[i], 1, MPI_LONG, 0, cell(w, 0, i), 1, MPI_LONG, w->win);
        }
        MPI_Win_unlock(0, w->win);

        MPI_Win_lock_all(0, w->win);
        MPI_Get(got, 2, MPI_LONG, 0, cell(w, 0, 0), 2, MPI_LONG, w->win);
        MPI_Win_unlock_all(w->win);
        CHECK_EQ(got[0], got[1]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(cells[1], world_rank == 0 ? rounds * world_size : 0);
}

WINDOW_TEST(all_can_share_a_lock_at_once, sizeof(long)) {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    MPI_Get(got, 1, MPI_LONG, 0, cell(w, 0, 0), 1, MPI_LONG, w->win);
    settle(w);
    CHECK_EQ(got[0], 0);
    MPI_Win_unlock(0, w->win);
}

WINDOW_TEST(polling_under_a_lock_starves_no_writer, sizeof(long)) {
    const long one = 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, cell(w, 0, 0), 1, MPI_LONG, MPI_SUM, w->win);
    MPI_Win_unlock(0, w->win);
    for (long seen = 0; world_rank == 0 && seen < world_size;) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        seen = cells[0];
        MPI_Win_unlock(0, w->win);
        CHECK(seen > 0 && seen <= world_size);
    }
}

WINDOW_TEST(each_side_has_a_layout_of_its_own, sizeof sent) {
    enum { blocks = 4000 };
    const int to = right_rank();
    MPI_Datatype backwards;
    MPI_Datatype two_of_three;
    MPI_Type_vector(2 * blocks, 1, -1, MPI_LONG, &backwards);
    MPI_Type_vector(blocks, 2, 3, MPI_LONG, &two_of_three);
    MPI_Type_commit(&backwards);
    MPI_Type_commit(&two_of_three);
    fill(sent, many, world_rank, 0);
    MPI_Win_fence(0, w->win);
    MPI_Put(&sent[2 * blocks - 1], 1, backwards, to, cell(w, to, 1), 1, two_of_three, w->win);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < 3 * blocks; ++i)
        CHECK_EQ(cells[i], i % 3 == 0 ? 0 : (2 * blocks - i / 3 * 2 - i % 3) * 10000L + left_rank());

    MPI_Get(&got[2 * blocks - 1], 1, backwards, to, cell(w, to, 1), 1, two_of_three, w->win);
    MPI_Type_free(&backwards);
    MPI_Type_free(&two_of_three);
    MPI_Win_fence(0, w->win);
    check_filled(got, 2 * blocks, world_rank, 0);
}

WINDOW_TEST(an_origin_may_be_shorter_than_its_target, 4 * sizeof(long)) {
    const int to = right_rank();
    const long two[] = {5, 6};
    cells[3] = 9;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, to, 0, w->win);
    MPI_Put(two, 2, MPI_LONG, to, cell(w, to, 0), 4, MPI_LONG, w->win);
    MPI_Win_flush(to, w->win);
    MPI_Get_accumulate(two, 1, MPI_LONG, got, 4, MPI_LONG, to, cell(w, to, 0), 4, MPI_LONG, MPI_SUM, w->win);
    MPI_Win_unlock(to, w->win);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(got[0] == 5 && got[1] == 6 && got[2] == 0 && got[3] == 9);
    CHECK(cells[0] == 10 && cells[1] == 6 && cells[2] == 0 && cells[3] == 9);
}

WINDOW_TEST(the_null_process_takes_everything_and_gives_nothing, sizeof(long)) {
    MPI_Request request;
    got[0] = 7;
    MPI_Win_lock_all(0, w->win);
    MPI_Put(sent, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, w->win);
    MPI_Accumulate(sent, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, MPI_SUM, w->win);
    MPI_Fetch_and_op(sent, got, MPI_LONG, MPI_PROC_NULL, 0, MPI_SUM, w->win);
    MPI_Compare_and_swap(sent, sent, got, MPI_LONG, MPI_PROC_NULL, 0, w->win);
    MPI_Rget(got, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(w->win);
    CHECK_EQ(got[0], 7);
}

WINDOW_TEST(a_target_that_never_calls_mpi_is_served, sizeof sent) {
    // The target is released through another window, of which it needs nothing but loads.
    if (!world_is_on_one_node())
        return;
    Window release = open_window(shared, sizeof(long));
    long* finished = (long*)release.memory - world_rank;
    if (world_rank == 0) {
        while (__atomic_load_n(finished, __ATOMIC_ACQUIRE) < world_size - 1)
            continue;
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        fill(sent, many, world_rank, 0);
        MPI_Put(sent, many, MPI_LONG, 0, cell(w, 0, 0), many, MPI_LONG, w->win);
        MPI_Win_flush(0, w->win);
        MPI_Request request;
        MPI_Rget(got, many, MPI_LONG, 0, cell(w, 0, 0), many, MPI_LONG, w->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, w->win);
        check_filled(got, many, world_rank, 0);
        __atomic_add_fetch(finished, 1, __ATOMIC_RELEASE);
    }
    close_window(&release);
}
