// ranks: 4
// A two-process server accepts one client after another on the same port, whose name reached the clients as plain text.
#include "check.h"

#include <mpi.h>

int main(int argc, char** argv) {
    char port[MPI_MAX_PORT_NAME] = "";
    int world, remote;
    MPI_Comm side, link;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world);
    int server = world < 2;
    MPI_Comm_split(MPI_COMM_WORLD, server ? 0 : world, world, &side);
    if (world == 1)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, MPI_MAX_PORT_NAME, MPI_CHAR, 1, MPI_COMM_WORLD);
    for (int round = 0; round < 4; round++) {
        int client = 2 + round % 2, mine = 100 * round + world, sum = -1;
        if (server || world == client) {
            if (server)
                MPI_Comm_accept(port, MPI_INFO_NULL, 1, side, &link);
            else
                MPI_Comm_connect(port, MPI_INFO_NULL, 0, side, &link);
            MPI_Comm_remote_size(link, &remote);
            CHECK_EQ(remote, server ? 1 : 2);
            MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, link);
            CHECK_EQ(sum, server ? 100 * round + client : 200 * round + 1);
            MPI_Comm_disconnect(&link);
            CHECK(link == MPI_COMM_NULL);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (world == 1)
        MPI_Close_port(port);
    MPI_Comm_free(&side);
    MPI_Finalize();
    return 0;
}
