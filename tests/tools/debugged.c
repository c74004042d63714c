// Rank 1 receives a long message and checks it. Given an argument, it then reads past the end.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { count = 1 << 19 };

static int sum_of(const int* values, int length) {
    int sum = 0;
    for (int index = 0; index < length; ++index)
        sum += values[index];
    return sum;
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int* values = malloc(count * sizeof(int));
    if (rank == 0) {
        for (int index = 0; index < count; ++index)
            values[index] = 1;
        MPI_Send(values, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(values, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        puts(sum_of(values, count + argc - 1) >= count ? "received" : "wrong");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    free(values);
    return MPI_Finalize();
}
