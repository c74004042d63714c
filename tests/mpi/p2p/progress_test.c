// ranks: 2
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo TUTTI_OVERLAP=0
// abis: standard
// A loop of calls that fail or complete at once still serves the other ranks.
#include "harness.h"
#include "shared_flag.h"

#include <tutti.h>

#define SELF MPI_COMM_SELF
#define IGNORE MPI_STATUS_IGNORE

static MPI_Win own_window;
static int value;

/// Rank 0 loops on the call until rank 1's synchronous send has ended, which needs rank 0 to match it.
static void check_serves_peer(void (*call)(void)) {
    enum { looping = 1, sent };
    Flag step = share_flag();
    if (world_rank == 0) {
        MPI_Request receive;
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &receive);
        for (*step.value = looping; *step.value != sent; sched_yield())
            call();
        MPI_Wait(&receive, IGNORE);
    } else {
        await_flag(step, looping);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        *step.value = sent;
    }
    free_flag(&step);
}

#define LOOP_TEST(name, ...)                                                                                           \
    static void call_##name(void) {                                                                                    \
        __VA_ARGS__;                                                                                                   \
    }                                                                                                                  \
    TEST(name) {                                                                                                       \
        check_serves_peer(call_##name);                                                                                \
    }

static MPI_Request request = MPI_REQUEST_NULL;

LOOP_TEST(tests_of_no_request, MPI_Test(&request, &value, IGNORE))
LOOP_TEST(waits_for_no_request, MPI_Waitall(1, &request, MPI_STATUSES_IGNORE))
LOOP_TEST(statuses_of_no_request, MPI_Request_get_status(request, &value, IGNORE))
LOOP_TEST(sends_to_nobody, MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, SELF))
LOOP_TEST(probes_that_succeed, MPI_Iprobe(MPI_PROC_NULL, 0, SELF, &value, IGNORE))
LOOP_TEST(collectives_of_one, MPI_Barrier(SELF))
LOOP_TEST(calls_that_fail, CHECK_ERROR_CLASS(MPI_Bcast(&value, 1, MPI_INT, 1, SELF), MPI_ERR_ROOT))

static void get_by_request(void) {
    MPI_Rget(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, own_window, &request);
    MPI_Wait(&request, IGNORE);
}

static void fetch(void) {
    MPI_Fetch_and_op(NULL, &value, MPI_INT, 0, 0, MPI_NO_OP, own_window);
}

TEST(operations_on_mapped_memory) {
    int* cell = NULL;
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, SELF, &cell, &own_window);
    MPI_Win_lock_all(0, own_window);
    check_serves_peer(get_by_request);
    check_serves_peer(fetch);
    MPI_Win_unlock_all(own_window);
    MPI_Win_free(&own_window);
}

TEST(a_wait_in_the_registry) {
    tutti_owner job;
    tutti_self(&job, NULL);
    job.rank = TUTTI_JOB;
    Flag is_waiting = share_flag();
    if (world_rank == 0) {
        tutti_entry* entry = NULL;
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        *is_waiting.value = 1;
        CHECK_EQ(tutti_get(job, "sent", TUTTI_FOREVER, &entry), TUTTI_OK);
        tutti_free(entry);
        MPI_Wait(&request, IGNORE);
    } else {
        await_flag(is_waiting, 1);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        CHECK_EQ(tutti_add(job, "sent", 1, NULL), TUTTI_OK);
    }
    free_flag(&is_waiting);
}
