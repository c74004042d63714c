// Times one and two threads of a rank, each of which sends to itself on a communicator of its own.
// Usage: lanes_bench [ignored] [substring of case names]
#include "timing.h"

#include <mpi.h>

#include <pthread.h>
#include <string.h>

enum { most_threads = 2, messages = 20000 };

static void* talk_to_self(void* argument) {
    MPI_Comm comm = *(MPI_Comm*)argument;
    for (int sent = 0; sent < messages; sent++) {
        int received = -1;
        MPI_Request request;
        MPI_Irecv(&received, 1, MPI_INT, 0, 0, comm, &request);
        MPI_Send(&sent, 1, MPI_INT, 0, 0, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (received != sent)
            MPI_Abort(MPI_COMM_WORLD, 3);
    }
    return NULL;
}

static double seconds_per_message(int threads) {
    MPI_Comm comms[most_threads];
    pthread_t running[most_threads];
    for (int i = 0; i < threads; i++)
        MPI_Comm_dup(MPI_COMM_SELF, comms + i);
    const double start = now();
    for (int i = 0; i < threads; i++)
        pthread_create(running + i, NULL, talk_to_self, comms + i);
    for (int i = 0; i < threads; i++)
        pthread_join(running[i], NULL);
    const double spent = now() - start;
    for (int i = 0; i < threads; i++)
        MPI_Comm_free(comms + i);
    return spent / messages;
}

static void measure(const char* name, int threads, const char* filter) {
    double samples[sample_count];
    if (!strstr(name, filter))
        return;
    seconds_per_message(threads);
    for (int sample = 0; sample < sample_count; sample++)
        samples[sample] = seconds_per_message(threads);
    print_figure(name, median(samples));
}

int main(int argc, char** argv) {
    const char* filter = argc > 2 ? argv[2] : "";
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided < MPI_THREAD_MULTIPLE)
        MPI_Abort(MPI_COMM_WORLD, 3);
    measure("lanes_1_thread", 1, filter);
    measure("lanes_2_threads", 2, filter);
    MPI_Finalize();
    return 0;
}
