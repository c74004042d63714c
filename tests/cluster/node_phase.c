// Prints how many messages this rank sends in each form of some small collectives, once they have their node segments.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { warm_up = 40, rounds = 10 };

static MPI_T_pvar_session session;
static MPI_T_pvar_handle counter;
static MPI_Request persistent;
static int rank, size, word;

static void require(int condition) {
    if (!condition)
        abort();
}

static void allreduce(void) {
    MPI_Allreduce(&rank, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    require(word == size * (size - 1) / 2);
}

static void iallreduce(void) {
    MPI_Request request;
    MPI_Iallreduce(&rank, &word, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(word == size - 1);
}

static void persistent_allreduce(void) {
    MPI_Start(&persistent);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
    require(word == 0);
}

static void barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

static void ibarrier(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void bcast(void) {
    word = rank;
    MPI_Bcast(&word, 1, MPI_INT, 0, MPI_COMM_WORLD);
    require(word == 0);
}

static void count(const char* name, void (*call)(void)) {
    unsigned long long messages;
    for (int round = 0; round < warm_up + rounds; round++) {
        if (round == warm_up)
            MPI_T_pvar_reset(session, counter);
        call();
    }
    MPI_T_pvar_read(session, counter, &messages);
    printf("%s %d %llu\n", name, rank, messages / rounds);
}

int main(void) {
    int index, level, elements;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
    MPI_T_pvar_get_index("tutti_messages_sent", MPI_T_PVAR_CLASS_COUNTER, &index);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &counter, &elements);
    MPI_T_pvar_start(session, counter);
    MPI_Allreduce_init(&rank, &word, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, MPI_INFO_NULL, &persistent);
    count("allreduce", allreduce);
    count("iallreduce", iallreduce);
    count("persistent", persistent_allreduce);
    count("barrier", barrier);
    count("ibarrier", ibarrier);
    count("bcast", bcast);
    MPI_Request_free(&persistent);
    MPI_T_finalize();
    return MPI_Finalize();
}
