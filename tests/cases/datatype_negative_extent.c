// ranks: 2
// A type resized to a negative extent walks memory backwards, and a contiguous run of it has the bounds its type map
// gives.
#include "check.h"

#include <mpi.h>

enum { max_count = 30000 };
static int src[3 * max_count], dst[2 * max_count];

int main(int argc, char** argv) {
    const MPI_Aint int_size = sizeof(int);
    int rank;
    MPI_Aint lb, extent;
    MPI_Datatype pair, back, run;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, -3 * int_size, &back);
    MPI_Type_contiguous(4, back, &run);
    MPI_Type_commit(&back);

    // Lower markers lie at 0, -3, -6, -9 ints and upper markers at -3, -6, -9, -12.
    MPI_Type_get_extent(run, &lb, &extent);
    CHECK_EQ(lb, -9 * int_size);
    CHECK_EQ(extent, 6 * int_size);
    MPI_Type_get_true_extent(run, &lb, &extent);
    CHECK_EQ(lb, -9 * int_size);
    CHECK_EQ(extent, 11 * int_size);

    for (int i = 0; i < 3 * max_count; i++)
        src[i] = i;
    for (int count = 3; count <= max_count; count *= 100) {
        if (rank == 0) {
            MPI_Send(&src[3 * (max_count - 1)], count, back, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(dst, 2 * count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (int i = 0; i < 2 * count; i++)
                CHECK_EQ(dst[i], 3 * (max_count - 1 - i / 2) + i % 2);
        }
    }
    MPI_Type_free(&run);
    MPI_Type_free(&back);
    MPI_Type_free(&pair);
    MPI_Finalize();
    return 0;
}
