// ranks: 1 2
#include "harness.h"

#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define NEXT ((world_rank + 1) % world_size)
#define PREVIOUS ((world_rank + world_size - 1) % world_size)

enum { LARGE = 200000 };
static int out[LARGE], in[LARGE];

TEST(null_and_inactive_requests_count_as_complete) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Recv_init(in, 1, MPI_INT, 0, 0, WORLD, requests + 1);
    MPI_Status statuses[2];
    int index = 0, flag = 0, indices[2];
    MPI_Waitany(2, requests, &index, statuses);
    CHECK_EQ(index, MPI_UNDEFINED);
    CHECK_EQ(statuses[0].MPI_SOURCE, MPI_ANY_SOURCE);
    MPI_Testsome(2, requests, &index, indices, statuses);
    CHECK_EQ(index, MPI_UNDEFINED);
    MPI_Testall(2, requests, &flag, statuses);
    CHECK(flag && requests[1] != MPI_REQUEST_NULL);
    CHECK_EQ(statuses[1].MPI_TAG, MPI_ANY_TAG);
    MPI_Request_free(requests + 1);
}

TEST(only_requests_that_are_done_are_completed) {
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int index = 0, flag = 1, count = 0, indices[3];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(in + i, 1, MPI_INT, 0, i, MPI_COMM_SELF, requests + i);
    MPI_Testany(3, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Ssend(out, 1, MPI_INT, 0, 2, MPI_COMM_SELF);
    MPI_Testall(3, requests, &flag, statuses);
    CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitsome(3, requests, &count, indices, statuses);
    CHECK(count == 1 && indices[0] == 2 && statuses[0].MPI_TAG == 2 && requests[2] == MPI_REQUEST_NULL);
    MPI_Send(out, 1, MPI_INT, 0, 1, MPI_COMM_SELF);
    for (flag = 0; !flag;)
        MPI_Request_get_status(requests[1], &flag, statuses);
    MPI_Waitany(3, requests, &index, statuses);
    CHECK_EQ(index, 1);
    MPI_Cancel(requests);
    MPI_Waitall(3, requests, statuses);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(flag);
}

TEST(success_is_reported_in_the_statuses_too) {
    MPI_Request requests[2];
    MPI_Status statuses[2] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    MPI_Irecv(in, 1, MPI_INT, PREVIOUS, 0, WORLD, requests);
    MPI_Isend(out, 1, MPI_INT, NEXT, 0, WORLD, requests + 1);
    MPI_Waitall(2, requests, statuses);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[1].MPI_ERROR == MPI_SUCCESS);
}

TEST(one_failure_among_many_is_reported_in_the_statuses) {
    MPI_Request requests[3];
    MPI_Status statuses[3] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    for (int i = 0; i < 3; i++) {
        MPI_Irecv(in + i, 1, MPI_INT, PREVIOUS, i, WORLD, requests + i);
        MPI_Send(out, i == 1 ? 2 : 1, MPI_INT, NEXT, i, WORLD);
    }
    CHECK_ERROR_CLASS(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(statuses[i].MPI_ERROR, i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
}

static int class_given_to_handler;

static void note_class(MPI_Comm* comm, int* code, ...) {
    CHECK(*comm != MPI_COMM_NULL);
    MPI_Error_class(*code, &class_given_to_handler);
}

TEST(a_handler_is_given_the_code_that_is_in_the_status) {
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(note_class, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    for (int call = 0; call < 4; ++call) {
        MPI_Request request;
        MPI_Status status;
        int code = MPI_SUCCESS, done = 0, index = 0, returned = 0;
        MPI_Irecv(in, 1, MPI_INT, PREVIOUS, 0, comm, &request);
        MPI_Send(out, 2, MPI_INT, NEXT, 0, comm);
        class_given_to_handler = MPI_SUCCESS;
        while (request != MPI_REQUEST_NULL)
            code = call == 0   ? MPI_Waitall(1, &request, &status)
                   : call == 1 ? MPI_Waitsome(1, &request, &done, &index, &status)
                   : call == 2 ? MPI_Testall(1, &request, &done, &status)
                               : MPI_Testsome(1, &request, &done, &index, &status);
        MPI_Error_class(code, &returned);
        CHECK_EQ(returned, MPI_ERR_IN_STATUS);
        CHECK_EQ(class_given_to_handler, MPI_ERR_TRUNCATE);
    }
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

TEST(a_persistent_request_sends_what_the_buffer_holds_at_each_start) {
    MPI_Request requests[2];
    MPI_Recv_init(in, LARGE, MPI_INT, PREVIOUS, 0, WORLD, requests);
    MPI_Send_init(out, LARGE, MPI_INT, NEXT, 0, WORLD, requests + 1);
    for (int round = 0; round < 3; round++) {
        out[LARGE - 1] = round;
        MPI_Startall(2, requests);
        CHECK_ERROR_CLASS(MPI_Start(requests), MPI_ERR_REQUEST);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK_EQ(in[LARGE - 1], round);
    }
    MPI_Request_free(requests);
    MPI_Request_free(requests + 1);
}

TEST(a_freed_send_still_arrives) {
    MPI_Request request;
    out[LARGE - 1] = 41;
    MPI_Isend(out, LARGE, MPI_INT, NEXT, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in, LARGE, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(in[LARGE - 1], 41);
}

TEST(a_message_to_oneself_is_over_once_it_has_matched) {
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Datatype every_other;
    int flag = 0;
    MPI_Type_vector(LARGE / 2, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < LARGE; i++)
        out[i] = i, in[i] = -1;
    MPI_Issend(out, LARGE / 2, MPI_INT, 0, 0, MPI_COMM_SELF, requests);
    MPI_Mprobe(0, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 1, every_other, &message, requests + 1);
    MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
    CHECK(flag);
    for (int i = 0; i < LARGE; i++)
        CHECK_EQ(in[i], i % 2 ? -1 : i / 2);
    MPI_Type_free(&every_other);
}

TEST(a_large_message_to_oneself_stops_at_the_end_of_the_buffer) {
    MPI_Request request;
    out[9] = out[10] = 7;
    in[9] = in[10] = -1;
    MPI_Isend(out, LARGE, MPI_INT, world_rank, 0, WORLD, &request);
    CHECK_ERROR_CLASS(MPI_Recv(in, 10, MPI_INT, world_rank, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(in[9] == 7 && in[10] == -1);
}

static int query(void* calls, MPI_Status* status) {
    *(int*)calls = 10 * *(int*)calls + 1;
    status->MPI_TAG = 9;
    return MPI_Status_set_elements(status, MPI_INT, 5);
}

static int release(void* calls) {
    *(int*)calls = 10 * *(int*)calls + 2;
    return MPI_SUCCESS;
}

static int cancel(void* calls, int is_complete) {
    *(int*)calls = 10 * *(int*)calls + 3 + is_complete;
    return MPI_SUCCESS;
}

TEST(a_generalised_request_calls_back_in_order) {
    int calls = 0, count = 0;
    MPI_Request request;
    MPI_Status status;
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(calls == 312 && count == 5 && status.MPI_TAG == 9);

    calls = 0;
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    MPI_Request copy = request;
    MPI_Request_free(&request);
    CHECK_EQ(calls, 0);
    MPI_Grequest_complete(copy);
    CHECK_EQ(calls, 2);
}

#if MPI_VERSION >= 4
TEST(partitioned_requests_pair_up_in_the_order_made) {
    MPI_Request requests[4];
    for (int i = 0; i < 2; i++) {
        MPI_Psend_init(out + 12 * i, 4, 3, MPI_INT, NEXT, 0, WORLD, MPI_INFO_NULL, requests + i);
        MPI_Precv_init(in + 12 * i, 2, 6, MPI_INT, PREVIOUS, 0, WORLD, MPI_INFO_NULL, requests + 2 + i);
    }
    for (int round = 0; round < 2; round++) {
        MPI_Startall(4, requests);
        for (int i = 0; i < 24; i++)
            out[i] = 100 * round + i;
        MPI_Pready_range(0, 3, requests[1]);
        MPI_Pready_list(3, (int[]){3, 0, 1}, requests[0]);
        CHECK_ERROR_CLASS(MPI_Pready(3, requests[0]), MPI_ERR_ARG);
        MPI_Pready(2, requests[0]);
        for (int arrived = 0; !arrived;)
            MPI_Parrived(requests[3], 1, &arrived);
        CHECK_EQ(in[23], out[23]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < 24; i++)
            CHECK_EQ(in[i], out[i]);
    }
    for (int i = 0; i < 4; i++)
        MPI_Request_free(requests + i);
}
#endif

#if MPI_VERSION >= 5
TEST(a_communicators_buffer_holds_a_message_until_it_is_received) {
    MPI_Request flush;
    int flag = 1, size = -1;
    void* address = NULL;
    MPI_Comm_attach_buffer(MPI_COMM_SELF, MPI_BUFFER_AUTOMATIC, 0);
    out[0] = 7;
    MPI_Bsend(out, LARGE, MPI_INT, 0, 0, MPI_COMM_SELF);
    out[0] = 8;
    MPI_Comm_iflush_buffer(MPI_COMM_SELF, &flush);
    MPI_Test(&flush, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Recv(in, LARGE, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQ(in[0], 7);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(MPI_COMM_SELF, &address, &size);
    CHECK(address == MPI_BUFFER_AUTOMATIC);
}
#endif

TEST(a_nonblocking_collective_may_start_on_either_side_of_a_blocking_one) {
    MPI_Request request;
    int ranks = 1;
    if (world_rank != 0)
        MPI_Barrier(WORLD);
    MPI_Iallreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, WORLD, &request);
    if (world_rank == 0)
        MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(ranks, world_size);
}
