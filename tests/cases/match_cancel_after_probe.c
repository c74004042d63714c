// ranks: 2
// A receive cancelled after its message has arrived either takes the whole message or leaves it first in line, and
// loses or reorders nothing.
#include "check.h"

#include <mpi.h>

enum { max_count = 200000, messages = 4 };
static int data[messages][max_count];
static const int length[messages] = {1, max_count, 3, max_count / 2};

int main(int argc, char** argv) {
    int rank, flag, count;
    MPI_Request req[messages];
    MPI_Status status[messages];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int m = 0; m < messages; m++)
        for (int i = 0; i < max_count; i++)
            data[m][i] = rank == 0 ? m * max_count + i : -1;
    if (rank == 0) {
        for (int m = 0; m < messages; m++)
            MPI_Isend(data[m], length[m], MPI_INT, 1, 5, MPI_COMM_WORLD, &req[m]);
        MPI_Waitall(messages, req, status);
    } else {
        for (int m = 0; m < messages; m++) {
            do
                MPI_Iprobe(0, 5, MPI_COMM_WORLD, &flag, status);
            while (!flag);
            MPI_Get_count(status, MPI_INT, &count);
            CHECK_EQ(count, length[m]);
            MPI_Irecv(data[m], max_count, MPI_INT, 0, 5, MPI_COMM_WORLD, req);
            MPI_Cancel(req);
            MPI_Wait(req, status);
            MPI_Test_cancelled(status, &flag);
            if (flag) {
                for (int i = 0; i < max_count; i++)
                    CHECK_EQ(data[m][i], -1);
                MPI_Recv(data[m], max_count, MPI_INT, 0, 5, MPI_COMM_WORLD, status);
            }
            MPI_Get_count(status, MPI_INT, &count);
            CHECK_EQ(count, length[m]);
            for (int i = 0; i < max_count; i++)
                CHECK_EQ(data[m][i], i < length[m] ? m * max_count + i : -1);
        }
        // A receive that nothing can match is always cancelled.
        MPI_Irecv(&count, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, req);
        MPI_Cancel(req);
        MPI_Wait(req, status);
        MPI_Test_cancelled(status, &flag);
        CHECK(flag != 0);
    }
    MPI_Finalize();
    return 0;
}
