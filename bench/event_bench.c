// Times calls that cost almost nothing, so that what they cost under the profiler is its events. Runs on one rank.
#include "timing.h"

#include <mpi.h>
#include <unistd.h>

/// Each makes two calls.
static void probe(void) {
    int flag;
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

static void message(void) {
    long word = 0;
    MPI_Send(&word, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    MPI_Recv(&word, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void time_calls(const char* name, void (*step)(void), int bursts, int steps, int pause_microseconds) {
    double samples[sample_count] = {0};
    for (int sample = 0; sample < sample_count; ++sample) {
        for (int burst = 0; burst < bursts; ++burst) {
            const double start = now();
            for (int count = 0; count < steps; ++count)
                step();
            samples[sample] += (now() - start) / bursts / steps / 2;
            usleep(pause_microseconds);
        }
    }
    print_figure(name, median(samples));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    // The analyser catches up between bursts. In a flood the program goes no faster than it does.
    time_calls("probe_bursts", probe, 20, 4000, 2000);
    time_calls("message_bursts", message, 20, 4000, 2000);
    time_calls("probe_flood", probe, 1, 400000, 0);
    time_calls("message_flood", message, 1, 400000, 0);
    MPI_Finalize();
    return 0;
}
