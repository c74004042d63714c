// ranks: 3
// Concurrent accumulates with different derived types at origin and target add to, and never replace, exactly the
// selected cells, also on the caller's own window.
#include "check.h"

#include <mpi.h>

enum { blocks = 3000, cell_count = 5 * blocks };
static int origin[4 * blocks];

int main(int argc, char** argv) {
    int rank, *cells;
    MPI_Datatype every_other, two_of_five;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(2 * blocks, 1, 2, MPI_INT, &every_other);
    MPI_Type_vector(blocks, 2, 5, MPI_INT, &two_of_five);
    MPI_Type_commit(&every_other);
    MPI_Type_commit(&two_of_five);
    MPI_Alloc_mem(cell_count * sizeof(int), MPI_INFO_NULL, &cells);
    for (int i = 0; i < cell_count; i++)
        cells[i] = 1000 + rank;
    for (int i = 0; i < 4 * blocks; i++)
        origin[i] = i % 2 ? -99999 : (rank + 1) * (i / 2);
    MPI_Win_create(cells, cell_count * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);

    MPI_Win_fence(0, win);
    for (int target = 0; target < 3; target++)
        MPI_Accumulate(origin, 1, every_other, target, 1, 1, two_of_five, MPI_SUM, win);
    // Freeing a type does not affect operations that already use it.
    MPI_Type_free(&every_other);
    MPI_Type_free(&two_of_five);
    MPI_Win_fence(0, win);

    for (int i = 0; i < cell_count; i++) {
        int hit = i % 5 == 1 || i % 5 == 2, nth = i / 5 * 2 + i % 5 - 1;
        CHECK_EQ(cells[i], 1000 + rank + (hit ? (1 + 2 + 3) * nth : 0));
    }
    MPI_Win_free(&win);
    MPI_Free_mem(cells);
    MPI_Finalize();
    return 0;
}
