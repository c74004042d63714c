// ranks: 5
// An all-to-all between groups of unequal size completes and delivers its data when one direction carries nothing.
#include "check.h"

#include <mpi.h>

enum { max_count = 20000 };
static int out[3 * max_count], in[3 * max_count];

int main(int argc, char** argv) {
    int world, rank, remote;
    MPI_Comm local, inter;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world);
    int side = world % 2;
    MPI_Comm_split(MPI_COMM_WORLD, side, world, &local);
    MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, 1 - side, 9, &inter);
    MPI_Comm_rank(inter, &rank);
    MPI_Comm_remote_size(inter, &remote);
    CHECK_EQ(remote, side ? 3 : 2);
    for (int sender = 0; sender < 2; sender++)
        for (int count = 2; count <= max_count; count *= 100) {
            int sends = side == sender;
            for (int i = 0; i < remote * count; i++) {
                out[i] = rank * 1000000 + i;
                in[i] = -1;
            }
            MPI_Alltoall(out, sends ? count : 0, MPI_INT, in, sends ? 0 : count, MPI_INT, inter);
            for (int i = 0; i < remote * count; i++)
                CHECK_EQ(in[i], sends ? -1 : i / count * 1000000 + rank * count + i % count);
        }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&local);
    MPI_Finalize();
    return 0;
}
