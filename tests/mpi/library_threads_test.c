// ranks: 2
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// env: TUTTI_TRANSPORTS=ofi FI_PROVIDER=tcp TUTTI_INTERFACES=lo
// abis: standard
// The library's threads stay out of the program's way.
#include "harness.h"
#include "shared_flag.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { cell_count = 2000 };

/// As OpenMP's threadprivate makes them. Every thread's stack has to hold it.
_Thread_local double large_scratch[2 << 20];

static double cells[cell_count];
static MPI_Win win;
static pthread_t main_thread;

/// Rank 1 uses rank 0's window, whose progress thread must serve it, since rank 0 makes no call meanwhile.
static void accumulate_while_rank_0_computes(void) {
    static double ones[cell_count / 2];
    Flag is_done = share_flag();
    if (world_rank == 1) {
        MPI_Datatype every_other;
        MPI_Type_vector(cell_count / 2, 1, 2, MPI_DOUBLE, &every_other);
        MPI_Type_commit(&every_other);
        for (int at = 0; at < cell_count / 2; ++at)
            ones[at] = 1;
        usleep(20000);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Accumulate(ones, cell_count / 2, MPI_DOUBLE, 0, 0, 1, every_other, MPI_REPLACE, win);
        MPI_Win_unlock(0, win);
        MPI_Type_free(&every_other);
        *is_done.value = 1;
    }
    await_flag(is_done, 1);
    free_flag(&is_done);
}

TEST(large_thread_local_data_leaves_them_a_stack) {
    large_scratch[world_rank] = 1;
    accumulate_while_rank_0_computes();
    CHECK_EQ(cells[cell_count - 2], world_rank == 0);
}

static void add_on_main_thread(void* in, void* in_out, int* count, MPI_Datatype* type) {
    CHECK(pthread_equal(pthread_self(), main_thread) && *count == 1 && *type == MPI_INT);
    *(int*)in_out += *(int*)in;
}

TEST(they_never_run_a_user_operation) {
    MPI_Op op;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Op_create(add_on_main_thread, 1, &op);
    for (int is_blocking = 0; is_blocking < 2; ++is_blocking) {
        int sum = 21;
        Flag step = share_flag();
        if (world_rank == 0 && is_blocking)
            MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
        else if (world_rank == 0)
            MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD, &request);
        if (world_rank == 1) {
            usleep(20000);
            if (is_blocking)
                MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
            else
                MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD, &request);
            MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
            MPI_Win_unlock(0, win);
            *step.value = 1;
        }
        await_flag(step, 1);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(sum, 42);
        free_flag(&step);
    }
    MPI_Op_free(&op);
}

static void count_event(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety,
                        void* count) {
    CHECK(event && registration && safety == MPI_T_CB_REQUIRE_NONE);
    ++*(int*)count;
}

TEST(they_cost_a_tool_no_event) {
    int provided = 0, index = 0, events = 0;
    MPI_T_event_registration registration;
    MPI_Comm copy;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_T_event_get_index("tutti_communicator_created", &index);
    MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration);
    MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, &events, count_event);
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    CHECK_EQ(events, 1);
    MPI_Comm_free(&copy);
    MPI_T_finalize();
}

static int count_library_threads(void) {
    glob_t names;
    int count = 0;
    glob("/proc/self/task/*/comm", 0, NULL, &names);
    for (size_t at = 0; at < names.gl_pathc; ++at) {
        char name[16] = "";
        FILE* file = fopen(names.gl_pathv[at], "r");
        count += file && fgets(name, sizeof name, file) && strncmp(name, "tutti-", strlen("tutti-")) == 0;
        if (file)
            fclose(file);
    }
    globfree(&names);
    return count;
}

/// None outlives finalize, though the window is never freed.
int main(int argc, char** argv) {
    main_thread = pthread_self();
    MPI_Init(&argc, &argv);
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    run_tests(argc, argv);
    CHECK(count_library_threads() > 0);
    MPI_Finalize();
    // A thread that has been joined can stay listed for a moment.
    while (count_library_threads() > 0)
        usleep(1000);
    return 0;
}
