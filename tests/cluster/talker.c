// Every rank talks to every other, and then prints its rank, its host and how many ranks share its node. First, with
//     pause   rank 0 waits for a line of input
//     churn   pairs of ranks swap messages for ever, and rank 0 says when they have begun
//     serve   the job prints a port's name and publishes it, waits there for another job, and both talk as one
//     call    the job is that other one, and goes to the port that is named next, or else to the published one
// After `serve` or the port's name, `grow` makes the two spawn a further rank, and `dawdle` holds the job up for 3 s.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static MPI_Comm merged(MPI_Comm inter, int is_second) {
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Intercomm_merge(inter, is_second, &both);
    return both;
}

static MPI_Comm serve(int rank) {
    char port[MPI_MAX_PORT_NAME] = "";
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("talker", MPI_INFO_NULL, port);
        puts(port);
        fflush(stdout);
    }
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    return merged(inter, 0);
}

static MPI_Comm call(int rank, const char* port) {
    char published[MPI_MAX_PORT_NAME] = "";
    if (rank == 0 && !port)
        MPI_Lookup_name("talker", MPI_INFO_NULL, published);
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_connect(port ? port : published, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    return merged(inter, 1);
}

static MPI_Comm grow(MPI_Comm comm, const char* program) {
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, comm, &inter, MPI_ERRCODES_IGNORE);
    return merged(inter, 0);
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
    MPI_Comm parent = MPI_COMM_NULL;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        comm = merged(parent, 1);
    } else if (strcmp(mode, "pause") == 0) {
        MPI_Barrier(comm);
        if (rank == 0 && puts("paused") >= 0 && fflush(stdout) == 0)
            getchar();
    } else if (strcmp(mode, "churn") == 0) {
        churn(rank);
    } else if (*mode) {
        comm = strcmp(mode, "serve") == 0 ? serve(rank) : call(rank, argv[2]);
    }
    if (strcmp(argv[argc - 1], "grow") == 0)
        comm = grow(comm, argv[0]);
    if (strcmp(argv[argc - 1], "dawdle") == 0 && puts("dawdling") >= 0 && fflush(stdout) == 0)
        sleep(3);
    talk(comm);
    MPI_Finalize();
    return 0;
}
