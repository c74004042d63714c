// ranks: 2
// abis: standard mpich
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
#include "harness.h"

#include <stdlib.h>

static void await_partition(MPI_Request request, int partition) {
    for (int arrived = 0; !arrived;)
        MPI_Parrived(request, partition, &arrived);
}

/// The sender has 6 partitions of ints, and the receiver 4 of `type`, which has `ints` of them every `extent` ints.
static void send_out_of_order(int unit, MPI_Datatype type, int ints, int extent) {
    const int total = 12 * unit * ints;
    int* data = calloc((size_t)total / ints * extent, sizeof *data);
    MPI_Request request;
    if (world_rank == 0)
        MPI_Psend_init(data, 6, total / 6, MPI_INT, 1, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 4, total / 4 / ints, type, 0, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 1; round <= 3; round++) {
        MPI_Status status;
        int arrived, count;
        for (int i = 0; i < total && world_rank == 0; i++)
            data[i] = round + i;
        MPI_Start(&request);
        if (world_rank == 0) {
            MPI_Pready(5, request);
            MPI_Pready_range(3, 4, request);
        } else {
            await_partition(request, 2);
            await_partition(request, 3);
            CHECK_EQ(data[total / ints / 2 * extent], round + total / 2);
            MPI_Parrived(request, 1, &arrived);
            CHECK(!arrived);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank == 0)
            MPI_Pready_list(3, (int[]){2, 0, 1}, request);
        MPI_Wait(&request, &status);
        if (world_rank == 0)
            continue;
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(count == total && status.MPI_SOURCE == 0 && status.MPI_TAG == 5);
        for (int i = 0; i < total; i++)
            CHECK_EQ(data[i / ints * extent + i % ints], round + i);
    }
    MPI_Request_free(&request);
    free(data);
}

TEST(a_ready_partition_arrives_before_the_others_are_ready) {
    send_out_of_order(1, MPI_INT, 1, 1);
    send_out_of_order(20000, MPI_INT, 1, 1);
}

TEST(a_partition_may_end_inside_the_receivers_element) {
    MPI_Datatype row, spaced;
    MPI_Type_contiguous(3, MPI_INT, &row);
    MPI_Type_create_resized(row, 0, 5 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Request request;
    int data[10] = {1, 2, 3, 4, 5, 6};
    if (world_rank == 0)
        MPI_Psend_init(data, 3, 2, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 2, 1, spaced, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    for (int partition = 2; partition >= 0 && world_rank == 0; partition--)
        MPI_Pready(partition, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(world_rank == 0 || (data[2] == 3 && data[5] == 4 && data[7] == 6));
    MPI_Request_free(&request);
    send_out_of_order(3000, spaced, 3, 5);
    MPI_Type_free(&row), MPI_Type_free(&spaced);
}

TEST(too_much_data_is_truncated) {
    MPI_Request request;
    int data[4] = {1, 2, 3, world_rank == 0 ? 4 : -1};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (world_rank == 0)
        MPI_Psend_init(data, 2, 2, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 3, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (world_rank == 0)
        MPI_Pready_list(2, (int[]){1, 0}, request);
    CHECK_ERROR_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), world_rank == 0 ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
    CHECK_EQ(data[3], world_rank == 0 ? 4 : -1);
    MPI_Request_free(&request);
}
