// ranks: 1
// abis: mpich
// What MPICH does beyond the standard, and its programs therefore count on.
#include "harness.h"

TEST(a_duplicate_follows_a_handler_that_the_world_gets_later) {
    MPI_Comm duplicate;
    int error_class;
    MPI_Comm_dup(MPI_COMM_WORLD, &duplicate);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Send(&world_rank, 1, MPI_INT, world_size, 0, duplicate), &error_class);
    CHECK_EQ(error_class, MPI_ERR_RANK);
    MPI_Comm_free(&duplicate);
}
