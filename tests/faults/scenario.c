#include "scenario.h"

#include <stdlib.h>
#include <string.h>

int rank;
int size;
char* program;

/// Usage: PROGRAM SCENARIO [multiple|serialized]
int main(int argc, char** argv) {
    CHECK(argc > 1);
    program = argv[0];
    int level = argc < 3 ? MPI_THREAD_FUNNELED : argv[2][0] == 'm' ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    const struct Scenario* scenario = scenarios;
    while (scenario->name && strcmp(scenario->name, argv[1]) != 0)
        ++scenario;
    if (!scenario->name)
        abort();
    scenario->run();
    return MPI_Finalize();
}
