// A simulation of springs streams its state to an analysis that runs beside it, and checks each step's energy.
//
//     mpiexec --partition-worlds -n 3 in_situ : -n 2 in_situ analysis
#include <VMPI.h>
#include <math.h>
#include <stdio.h>

enum { springs = 2000, steps = 50, credits = 4 };

typedef struct {
    int step;
    double position[springs], velocity[springs];
} Frame;

static void check(int result) {
    if (result != VMPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

/// Each spring has unit mass and stiffness, and starts with an energy of 1/2.
static void simulate(VMPI_Stream* stream) {
    static Frame frame;
    const double dt = 0.01;
    for (int i = 0; i < springs; ++i) {
        frame.position[i] = cos(i);
        frame.velocity[i] = sin(i);
    }
    for (; frame.step < steps; ++frame.step) {
        for (int i = 0; i < springs; ++i) {
            frame.velocity[i] -= dt / 2 * frame.position[i];
            frame.position[i] += dt * frame.velocity[i];
            frame.velocity[i] -= dt / 2 * frame.position[i];
        }
        check(VMPI_Stream_write(stream, &frame, sizeof frame));
    }
}

/// Returns how many steps have lost or gained energy.
static int analyse(VMPI_Stream* stream) {
    double energy[steps] = {0};
    VMPI_Block block;
    for (check(VMPI_Stream_read(stream, &block)); block.data; check(VMPI_Stream_read(stream, &block))) {
        const Frame* frame = block.data;
        for (int i = 0; i < springs; ++i)
            energy[frame->step] += (pow(frame->position[i], 2) + pow(frame->velocity[i], 2)) / 2;
    }
    MPI_Allreduce(MPI_IN_PLACE, energy, steps, MPI_DOUBLE, MPI_SUM, VMPI_Get_partition_comm());

    const double wanted = 0.5 * springs * VMPI_Get_desc_by_name("simulation")->size;
    int wrong = 0, rank;
    for (int step = 0; step < steps; ++step)
        wrong += fabs(energy[step] / wanted - 1) > 1e-4;
    MPI_Comm_rank(VMPI_Get_partition_comm(), &rank);
    if (rank == 0)
        printf("%s: %d of %d steps keep the energy of %g\n", wrong ? "Wrong" : "Correct", steps - wrong, steps, wanted);
    return wrong;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int is_analysis = argc > 1;
    check(VMPI_Set_partition_name(is_analysis ? "analysis" : "simulation"));
    check(VMPI_Init(&argc, &argv));

    VMPI_Map map = {0};
    VMPI_Stream* stream;
    check(VMPI_Map_partitions(1 - VMPI_Get_partition_id(), VMPI_MAP_SAME_NODE, &map));
    check(VMPI_Stream_open(&map, VMPI_get_new_tag(), is_analysis ? VMPI_STREAM_READ : VMPI_STREAM_WRITE, sizeof(Frame),
                           credits, &stream));
    int wrong = 0;
    if (is_analysis)
        wrong = analyse(stream);
    else
        simulate(stream);

    check(VMPI_Stream_close(&stream));
    check(VMPI_Map_free(&map));
    check(VMPI_Release());
    MPI_Finalize();
    return wrong > 0;
}
