// Each collective, on three ranks, for the test of the trace. An int has 4 bytes and a double 8.
#include <mpi.h>

#include <stddef.h>

static double out[64];
static double in[64];
static const int counts[3] = {1, 2, 3};
static const int places[3] = {0, 8, 16};
static int rank;

static void rooted(MPI_Comm comm) {
    MPI_Bcast(in, 5, MPI_INT, 1, comm);
    MPI_Reduce(rank == 1 ? MPI_IN_PLACE : out, in, 5, MPI_INT, MPI_SUM, 1, comm);
    MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, 1, comm);
    MPI_Gatherv(out, counts[rank], MPI_INT, in, rank == 1 ? counts : NULL, places, MPI_INT, 1, comm);
    MPI_Scatter(out, 2, MPI_INT, rank == 1 ? MPI_IN_PLACE : in, 2, MPI_INT, 1, comm);
    MPI_Scatterv(out, rank == 1 ? counts : NULL, places, MPI_INT, in, counts[rank], MPI_INT, 1, comm);
}

static void among_all(MPI_Comm comm) {
    const int own[3] = {counts[rank], counts[rank], counts[rank]};
    const int ones[3] = {1, 1, 1};
    const MPI_Datatype types[3] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
    const MPI_Datatype own_types[3] = {types[rank], types[rank], types[rank]};
    MPI_Barrier(comm);
    MPI_Allreduce(out, in, 5, MPI_INT, MPI_SUM, comm);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, comm);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, comm);
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, comm);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, own, places, MPI_INT, comm);
    MPI_Alltoallw(out, ones, places, types, in, ones, places, own_types, comm);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, comm);
    MPI_Reduce_scatter_block(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, comm);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, comm);
    MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, comm);
}

static void along_a_line(void) {
    MPI_Comm line = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (const int[]){3}, (const int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, line);
    MPI_Comm_set_name(line, "line");
    MPI_Comm_free(&line);
}

/// One group is ranks 2 and 0, in that order, and the other is rank 1.
static void between_groups(void) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 1 ? 2 : 1, 0, &both);
    MPI_Comm_set_name(half, "half");
    MPI_Comm_set_name(both, "both");
    MPI_Bcast(in, 1, MPI_INT, 0, half);
    MPI_Bcast(in, 5, MPI_INT, (const int[]){MPI_ROOT, 1, MPI_PROC_NULL}[rank], both);
    MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, both);
    if (rank == 0)
        MPI_Send(out, 3, MPI_INT, 0, 7, both);
    if (rank == 1)
        MPI_Recv(in, 64, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, both, MPI_STATUS_IGNORE);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rooted(MPI_COMM_WORLD);
    among_all(MPI_COMM_WORLD);
    MPI_Bcast(in, 1, MPI_INT, 0, MPI_COMM_SELF);
    along_a_line();
    between_groups();
    return MPI_Finalize();
}
