// ranks: 2 3
// env: TUTTI_BOARD_AFTER_CALLS=0
// abis: standard
#include "harness.h"

#include <mpi-ext.h>

enum { LARGE = 100000 };
static int data[LARGE];

static MPI_Comm returning_duplicate(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Barrier(comm);
    MPI_Barrier(MPI_COMM_WORLD);
    return comm;
}

static int block_in(int call, MPI_Comm comm) {
    MPI_Request request;
    switch (call) {
    case 0:
        return MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    case 1:
        return MPI_Ssend(data, LARGE, MPI_INT, 0, 0, comm);
    case 2:
        return MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE);
    case 3:
        return MPI_Allreduce(MPI_IN_PLACE, data, LARGE, MPI_INT, MPI_SUM, comm);
    default:
        MPI_Ibarrier(comm, &request);
        return MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

TEST(a_revocation_ends_every_kind_of_wait) {
    for (int call = 0; call < 5; call++) {
        MPI_Comm comm = returning_duplicate();
        if (world_rank == 0)
            MPIX_Comm_revoke(comm);
        CHECK_EQ(block_in(call, comm), MPIX_ERR_REVOKED);
        int flag = 0;
        MPIX_Comm_is_revoked(comm, &flag);
        CHECK(flag);
        MPI_Comm_free(&comm);
    }
}

TEST(a_revoked_communicator_can_still_agree_shrink_and_disconnect) {
    MPI_Comm comm = returning_duplicate();
    MPI_Comm shrunk;
    int flag = world_rank == 0 ? 6 : 3;
    MPIX_Comm_revoke(comm);
    CHECK_EQ(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm), MPIX_ERR_REVOKED);
    CHECK_EQ(MPIX_Comm_agree(comm, &flag), MPI_SUCCESS);
    CHECK_EQ(flag, 2);
    CHECK_EQ(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
    CHECK_EQ(MPI_Barrier(shrunk), MPI_SUCCESS);
    CHECK_EQ(MPI_Comm_disconnect(&comm), MPI_SUCCESS);
    MPI_Comm_free(&shrunk);
}
