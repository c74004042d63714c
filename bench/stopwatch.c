// Preloaded into an application of any ABI, this prints each rank's microseconds from the end of MPI's start-up to the
// start of MPI_Finalize.
#include "timing.h"

int PMPI_Init(int* argc, char*** argv);
int PMPI_Init_thread(int* argc, char*** argv, int wanted, int* provided);
int PMPI_Finalize(void);

static double start;

static int started(int result) {
    start = now();
    return result;
}

int MPI_Init(int* argc, char*** argv) {
    return started(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int* argc, char*** argv, int wanted, int* provided) {
    return started(PMPI_Init_thread(argc, argv, wanted, provided));
}

int MPI_Finalize(void) {
    print_figure("\nstopwatch", now() - start);
    return PMPI_Finalize();
}
