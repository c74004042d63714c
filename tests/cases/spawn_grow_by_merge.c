// ranks: 1
// A job that grows one process at a time, by spawning from the last merged communicator, keeps its rank order and can
// use the result.
#include "check.h"

#include <mpi.h>

enum { final_size = 4 };

int main(int argc, char** argv) {
    int size, rank, joined_as = 0, order[final_size];
    MPI_Comm inter, all, grown;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&inter);
    if (inter == MPI_COMM_NULL) {
        MPI_Comm_dup(MPI_COMM_WORLD, &all);
    } else {
        MPI_Comm_remote_size(inter, &joined_as);
        MPI_Intercomm_merge(inter, 1, &all);
        MPI_Comm_free(&inter);
    }
    for (MPI_Comm_size(all, &size); size < final_size; MPI_Comm_size(all, &size)) {
        int code = -1;
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, all, &inter, &code);
        if (joined_as == 0)
            CHECK_EQ(code, MPI_SUCCESS);
        MPI_Intercomm_merge(inter, 0, &grown);
        MPI_Comm_free(&inter);
        MPI_Comm_free(&all);
        all = grown;
    }
    MPI_Comm_rank(all, &rank);
    CHECK_EQ(rank, joined_as);
    MPI_Allgather(&joined_as, 1, MPI_INT, order, 1, MPI_INT, all);
    for (int i = 0; i < final_size; i++)
        CHECK_EQ(order[i], i);
    MPI_Barrier(all);
    MPI_Comm_free(&all);
    MPI_Finalize();
    return 0;
}
