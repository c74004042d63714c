// What a job does under another launcher. launchers_test.py reads what it prints.
#include "scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int sum_of_ranks(MPI_Comm comm) {
    int own = 0;
    int sum = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static void introduce(void) {
    MPI_Comm node;
    int neighbours = 0;
    int found = 0;
    int* app = NULL;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &found);
    CHECK(strstr(library, "Tutti") != NULL);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &app, &found);
    CHECK(found && sum_of_ranks(WORLD) == size * (size - 1) / 2);
    printf("%d/%d app %d, %d on the node\n", rank, size, *app, neighbours);
}

static void universe(void) {
    int found = 0;
    int* slots = NULL;
    MPI_Comm_get_attr(WORLD, MPI_UNIVERSE_SIZE, &slots, &found);
    printf("%d\n", *slots);
}

static void give_up(void) {
    if (rank == size - 1)
        MPI_Abort(WORLD, 7);
    MPI_Barrier(WORLD);
}

static void crash(void) {
    MPI_Barrier(WORLD);
    if (rank == size - 1)
        raise(SIGKILL);
    pause();
}

static void fail_after_finalize(void) {
    MPI_Finalize();
    printf("finalized\n");
    exit(rank == size - 1 ? 5 : 0);
}

/// One rank works on for a while after the others have skipped their exit handlers.
static void leave_abruptly(int last) {
    MPI_Finalize();
    if (rank == last && sleep(2) == 0 && puts("finished") >= 0)
        fflush(stdout);
    _exit(0);
}

static void first_leaves_last(void) {
    leave_abruptly(0);
}

static void last_leaves_last(void) {
    leave_abruptly(size - 1);
}

static void deadlock(void) {
    MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
}

static void spawn(void) {
    MPI_Comm others;
    MPI_Comm all;
    MPI_Comm_get_parent(&others);
    const int is_child = others != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(program, (char*[]){"spawn", NULL}, 2, MPI_INFO_NULL, size - 1, WORLD, &others,
                       MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(others, is_child, &all);
    const int sum = sum_of_ranks(all);
    MPI_Comm_disconnect(&all);
    MPI_Comm_disconnect(&others);
    MPI_Finalize();
    // The launcher must wait for a child that outlives its parents.
    if (is_child && rank == 0 && usleep(200000) == 0)
        printf("the ranks add up to %d\n", sum);
    exit(0);
}

static void names(void) {
    char service[32];
    char port[MPI_MAX_PORT_NAME];
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, WORLD);
    snprintf(service, sizeof service, "guest-%d", id);
    if (rank == 0)
        MPI_Publish_name(service, MPI_INFO_NULL, "harbour");
    MPI_Barrier(WORLD);
    MPI_Lookup_name(service, MPI_INFO_NULL, port);
    MPI_Barrier(WORLD);
    printf("%s\n", port);
}

/// Talks to every rank, and must still be able to open files.
static void meet_everyone(void) {
    for (int distance = 1; distance < size; ++distance) {
        int heard = -1;
        const int from = (rank + size - distance) % size;
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + distance) % size, 0, &heard, 1, MPI_INT, from, 0, WORLD,
                     MPI_STATUS_IGNORE);
        CHECK(heard == from);
    }
    for (int files = 0; files < 8; ++files)
        CHECK(dup(STDOUT_FILENO) >= 0);
}

const struct Scenario scenarios[] = {SCENARIO(introduce),
                                     SCENARIO(universe),
                                     SCENARIO(give_up),
                                     SCENARIO(crash),
                                     SCENARIO(fail_after_finalize),
                                     SCENARIO(deadlock),
                                     SCENARIO(spawn),
                                     SCENARIO(names),
                                     SCENARIO(meet_everyone),
                                     SCENARIO(first_leaves_last),
                                     SCENARIO(last_leaves_last),
                                     {0}};
