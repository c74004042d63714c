// Every rank talks to every other, and then prints its rank, its host and how many ranks share its node. First, with
//     pause   rank 0 waits for a line of input
//     churn   pairs of ranks swap messages for ever, and rank 0 says when they have begun
//     serve   the job waits for another at a published port, and both talk as one
//     call    the job is that other one
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static MPI_Comm meet_other_job(int rank, int serves) {
    char port[MPI_MAX_PORT_NAME] = "";
    if (rank == 0 && serves) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("talker", MPI_INFO_NULL, port);
        puts("serving");
        fflush(stdout);
    } else if (rank == 0) {
        MPI_Lookup_name("talker", MPI_INFO_NULL, port);
    }
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm both = MPI_COMM_NULL;
    (serves ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    MPI_Intercomm_merge(inter, !serves, &both);
    return both;
}

static void talk(MPI_Comm comm) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int distance = 1; distance < size; ++distance) {
        const int from = (rank + size - distance) % size;
        int heard = -1;
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + distance) % size, 0, &heard, 1, MPI_INT, from, 0, comm,
                     MPI_STATUS_IGNORE);
        if (heard != from)
            MPI_Abort(comm, 2);
    }
    MPI_Comm node = MPI_COMM_NULL;
    char host[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Get_processor_name(host, &length);
    printf("%d on %s with %d\n", rank, host, size);
}

static void churn(int rank) {
    static char out[1 << 15];
    static char in[sizeof out];
    for (long round = 0;; ++round) {
        MPI_Sendrecv(out, sizeof out, MPI_CHAR, rank ^ 1, 0, in, sizeof in, MPI_CHAR, rank ^ 1, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        if (rank == 0 && round == 0 && puts("churning") >= 0)
            fflush(stdout);
    }
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "";
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm comm = MPI_COMM_WORLD;
    if (strcmp(mode, "pause") == 0) {
        MPI_Barrier(comm);
        if (rank == 0 && puts("paused") >= 0 && fflush(stdout) == 0)
            getchar();
    } else if (strcmp(mode, "churn") == 0) {
        churn(rank);
    } else if (*mode) {
        comm = meet_other_job(rank, strcmp(mode, "serve") == 0);
    }
    talk(comm);
    MPI_Finalize();
    return 0;
}
