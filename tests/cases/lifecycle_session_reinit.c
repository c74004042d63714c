// ranks: 3
// abis: standard mpich
// A new session works after every earlier one has been finalized, without MPI_Init ever being called.
#include "check.h"

#include <mpi.h>

int main(void) {
    for (int round = 1; round <= 3; round++) {
        int rank, size, sum = -1;
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        CHECK_EQ(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
        CHECK_EQ(MPI_Group_from_session_pset(session, "mpi://WORLD", &group), MPI_SUCCESS);
        MPI_Comm_create_from_group(group, "org.example.reinit", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Group_free(&group);
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &size);
        CHECK_EQ(size, 3);
        int mine = round * (rank + 1);
        MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, round * 6);
        MPI_Comm_disconnect(&comm);
        CHECK_EQ(MPI_Session_finalize(&session), MPI_SUCCESS);
        CHECK(session == MPI_SESSION_NULL);
    }
    return 0;
}
