// Starts and ends MPI for sentinels.F90. With -DCHILD it is the program that that spawns.
#include <mpi.h>

#include <stddef.h>

void begin_mpi(void) {
    MPI_Init(NULL, NULL);
}

void end_mpi(void) {
    MPI_Finalize();
}

#ifdef CHILD
int main(int argc, char** argv) {
    MPI_Comm parent = MPI_COMM_NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (argc > 1)
        MPI_Abort(parent, 1);
    MPI_Comm_disconnect(&parent);
    return MPI_Finalize();
}
#endif
