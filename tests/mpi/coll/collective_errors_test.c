// ranks: 2
// shuffle: none, since it makes mistakes
// env: TUTTI_BOARD_AFTER_CALLS=0
// env: TUTTI_BOARD_AFTER_CALLS=0 TUTTI_BOARD_FLAT_RANKS=1
#include "harness.h"

#include <string.h>

static int out[8], in[8];

TEST(bad_arguments_get_their_error_class) {
    MPI_Comm world = MPI_COMM_WORLD;
    const int ones[] = {1, 1}, negative[] = {1, -1}, places[] = {0, 1};
    CHECK_ERROR_CLASS(MPI_Bcast(in, 1, MPI_INT, 2, world), MPI_ERR_ROOT);
    CHECK_ERROR_CLASS(MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, MPI_ROOT, world), MPI_ERR_ROOT);
    CHECK_ERROR_CLASS(MPI_Bcast(in, -1, MPI_INT, 0, world), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_Allgatherv(out, 1, MPI_INT, in, negative, places, MPI_INT, world), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_Reduce_scatter(out, in, negative, MPI_INT, MPI_SUM, world), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_Alltoall(out, 1, MPI_DATATYPE_NULL, in, 1, MPI_INT, world), MPI_ERR_TYPE);
    CHECK_ERROR_CLASS(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, world), MPI_ERR_OP);
    CHECK_ERROR_CLASS(MPI_Allreduce(out, in, 1, MPI_FLOAT, MPI_BAND, world), MPI_ERR_OP);
    CHECK_ERROR_CLASS(MPI_Scan(out, in, 1, MPI_INT, MPI_REPLACE, world), MPI_ERR_OP);
    CHECK_ERROR_CLASS(MPI_Allreduce(out, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, world), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Alltoallv(out, ones, NULL, MPI_INT, in, ones, places, MPI_INT, world), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Ibarrier(world, NULL), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, world), MPI_ERR_TOPOLOGY);
}

#ifndef OPEN_MPI
TEST(aliased_buffers_are_refused) {
    MPI_Comm world = MPI_COMM_WORLD;
    CHECK_ERROR_CLASS(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, world), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Exscan(in, in, 1, MPI_INT, MPI_SUM, world), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Allgather(in + world_rank, 1, MPI_INT, in, 1, MPI_INT, world), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Alltoall(in, 1, MPI_INT, in, 1, MPI_INT, world), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Gather(in + world_rank, 1, MPI_INT, in, 1, MPI_INT, world_rank, world), MPI_ERR_BUFFER);
}
#endif

/// Its errors are returned, and it has a node segment if the settings give one at the first call.
static MPI_Comm fresh_communicator(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Barrier(comm);
    return comm;
}

static void expect_both_sides(int code, const char* one, const char* other) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK(code != MPI_SUCCESS);
    MPI_Error_string(code, text, &length);
    if (!strstr(text, one) || !strstr(text, other))
        FAIL("'%s' does not show both %s and %s", text, one, other);
}

TEST(different_calls_operations_and_sizes_fail_on_both_sides) {
    MPI_Comm comm = fresh_communicator();
    expect_both_sides(world_rank ? MPI_Barrier(comm) : MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, comm), "MPI_Barrier",
                      "MPI_Allreduce");
    expect_both_sides(MPI_Allreduce(out, in, 1, MPI_INT, world_rank ? MPI_MAX : MPI_SUM, comm), "MPI_MAX", "MPI_SUM");
    expect_both_sides(MPI_Allreduce(out, in, 1 + world_rank, MPI_INT, MPI_SUM, comm), "4 bytes", "8 bytes");
    CHECK_EQ(MPI_Barrier(comm), MPI_SUCCESS);
    MPI_Comm_free(&comm);
}

TEST(a_long_message_is_truncated_and_writes_nothing_beyond_the_buffer) {
    MPI_Comm comm = fresh_communicator();
    int data[] = {1 - world_rank, 1 - world_rank};
    if (world_rank == 0)
        CHECK_EQ(MPI_Bcast(data, 2, MPI_INT, 0, comm), MPI_SUCCESS);
    else
        CHECK_ERROR_CLASS(MPI_Bcast(data, 1, MPI_INT, 0, comm), MPI_ERR_TRUNCATE);
    CHECK_EQ(data[1], 1 - world_rank);
    CHECK_ERROR_CLASS(MPI_Allgather(out, 2, MPI_INT, in, 1, MPI_INT, comm), MPI_ERR_TRUNCATE);
    MPI_Comm_free(&comm);
}

TEST(a_long_vector_does_not_wait_for_segments_that_a_shorter_one_lacks) {
    enum { segment = 16384, most = 4 * segment };
    static int operands[most], results[most];
    const int shorter[] = {1, segment, 2 * segment};
    for (int i = 0; i < 3; ++i) {
        MPI_Comm comm = fresh_communicator();
        const int count = world_rank ? most : shorter[i];
        const int reduced = MPI_Reduce(operands, results, count, MPI_INT, MPI_SUM, 1, comm);
        if (world_rank == 1)
            expect_both_sides(reduced, "MPI_Reduce(root=1, op=MPI_SUM, 262144 bytes)", "rank 0 called MPI_Reduce");
        MPI_Comm_free(&comm);
    }
    MPI_Comm comm = fresh_communicator();
    const int scanned = MPI_Scan(operands, results, world_rank ? most : 1, MPI_INT, MPI_SUM, comm);
    if (world_rank == 1)
        expect_both_sides(scanned, "262144 bytes", "sent 4 bytes");
    MPI_Comm_free(&comm);
}

TEST(two_roots_are_found_out_by_the_next_collective) {
    MPI_Comm comm = fresh_communicator();
    int code = MPI_Bcast(in, 1, MPI_INT, world_rank, comm);
    if (code == MPI_SUCCESS)
        code = MPI_Barrier(comm);
    expect_both_sides(code, "mismatched", world_rank ? "MPI_Bcast(root=0)" : "MPI_Bcast(root=1)");
    MPI_Comm_free(&comm);
}

TEST(a_nonblocking_mismatch_fails_at_its_wait) {
    MPI_Comm comm = fresh_communicator();
    MPI_Request request;
    MPI_Iallreduce(out, in, 1, MPI_INT, world_rank ? MPI_MIN : MPI_PROD, comm, &request);
    expect_both_sides(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_MIN", "MPI_PROD");
    MPI_Comm_free(&comm);
}

TEST(a_rank_that_sends_is_noticed_by_one_that_waits_in_another_call) {
    MPI_Comm comm = fresh_communicator();
    if (world_rank == 0)
        CHECK_EQ(MPI_Bcast(in, 1, MPI_INT, 0, comm), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 1)
        expect_both_sides(MPI_Barrier(comm), "MPI_Barrier", "MPI_Bcast(root=0)");
    MPI_Comm_free(&comm);
}
