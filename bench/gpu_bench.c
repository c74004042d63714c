// Device-to-device latency, streams and allreduce between two ranks, beside a bare copy by the driver and beside
// staging by hand. It runs on any MPI that takes CUDA's memory. Usage: gpu_bench [MOST_BYTES]
#include "timing.h"

#include <cuda.h>
#include <mpi.h>

#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) require(condition, #condition)
#define DRIVER(call) require((call) == CUDA_SUCCESS, #call)

enum { window = 8 };

typedef enum { by_driver, by_hand, by_mpi } Way;

static int rank;
/// `far` lies on the other rank's GPU, for the floor.
static CUdeviceptr out, in, far;
/// Pinned.
static void *host_out, *host_in;

static void require(int holds, const char* what) {
    if (holds)
        return;
    fprintf(stderr, "gpu_bench: rank %d: %s has failed\n", rank, what);
    MPI_Abort(WORLD, 1);
}

static void copy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    DRIVER(cuMemcpy(to, from, bytes));
    DRIVER(cuCtxSynchronize());
}

static void* outgoing(Way way, int bytes) {
    if (way == by_hand)
        copy((CUdeviceptr)host_out, out, bytes);
    return way == by_hand ? host_out : (void*)out;
}

static void* incoming(Way way) {
    return way == by_hand ? host_in : (void*)in;
}

static void land(Way way, int bytes) {
    if (way == by_hand)
        copy(in, (CUdeviceptr)host_in, bytes);
}

static void pass(Way way, int bytes, int sender) {
    if (rank == sender) {
        MPI_Send(outgoing(way, bytes), bytes, MPI_BYTE, 1 - rank, 0, WORLD);
    } else {
        MPI_Recv(incoming(way), bytes, MPI_BYTE, sender, 0, WORLD, MPI_STATUS_IGNORE);
        land(way, bytes);
    }
}

// Each step gives how many operations it has done.

static int bare_copy(Way way, int bytes) {
    (void)way;
    if (rank == 0)
        copy(far, out, bytes);
    return 1;
}

static int ping_pong(Way way, int bytes) {
    pass(way, bytes, 0), pass(way, bytes, 1);
    return 2;
}

static int stream(Way way, int bytes) {
    for (int message = 0; message < window; message++)
        pass(way, bytes, 0);
    MPI_Barrier(WORLD);
    return window;
}

static int allreduce(Way way, int bytes) {
    MPI_Allreduce(outgoing(way, bytes), incoming(way), bytes / (int)sizeof(float), MPI_FLOAT, MPI_SUM, WORLD);
    land(way, bytes);
    return 1;
}

/// The seconds of one operation, in the slower rank.
static double measure(int (*step)(Way, int), Way way, int bytes) {
    double samples[sample_count];
    step(way, bytes);
    for (int sample = 0, steps = 1; sample < sample_count;) {
        int operations = 0;
        MPI_Barrier(WORLD);
        double seconds = -now();
        for (int done = 0; done < steps; done++)
            operations += step(way, bytes);
        seconds += now();
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        if (seconds < shortest_batch)
            steps *= 2;
        else
            samples[sample++] = seconds / operations;
    }
    return median(samples);
}

static void fill(CUdeviceptr device, int bytes, float value) {
    for (size_t i = 0; i < bytes / sizeof value; i++)
        ((float*)host_out)[i] = value;
    copy(device, (CUdeviceptr)host_out, bytes);
}

/// Rank 1 must end with `expected` everywhere.
static void compare(const char* name, int (*step)(Way, int), int bytes, float expected) {
    double seconds[by_mpi + 1] = {measure(bare_copy, by_driver, bytes)};
    for (Way way = by_hand; way <= by_mpi; way++) {
        fill(in, bytes, 0), fill(out, bytes, (float)rank + 1);
        seconds[way] = measure(step, way, bytes);
        copy((CUdeviceptr)host_in, in, bytes);
        for (size_t i = 0; i < bytes / sizeof expected && rank == 1; i++)
            REQUIRE(((float*)host_in)[i] == expected);
    }
    if (rank == 0)
        printf("%-10s %9d %10.2f %10.2f %10.2f %9.2f %9.2f\n", name, bytes, 1e6 * seconds[by_driver],
               1e6 * seconds[by_hand], 1e6 * seconds[by_mpi], seconds[by_driver] / seconds[by_mpi],
               seconds[by_hand] / seconds[by_mpi]);
}

static void enter_device_of(int owner) {
    int count;
    CUdevice device;
    CUcontext context;
    DRIVER(cuDeviceGetCount(&count));
    DRIVER(cuDeviceGet(&device, owner % count));
    DRIVER(cuDevicePrimaryCtxRetain(&context, device));
    DRIVER(cuCtxSetCurrent(context));
}

int main(int argc, char** argv) {
    static const int sizes[] = {8, 4 << 10, 64 << 10, 1 << 20, 64 << 20};
    const int most = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 64 << 20;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank), MPI_Comm_size(WORLD, &size);
    REQUIRE(size == 2 && most > 0);
    DRIVER(cuInit(0));
    if (rank == 0) {
        enter_device_of(1);
        DRIVER(cuMemAlloc(&far, most));
        printf("%-10s %9s %10s %10s %10s %9s %9s\n", "case", "bytes", "floor us", "by hand us", "MPI us", "floor/MPI",
               "hand/MPI");
    }
    enter_device_of(rank);
    DRIVER(cuMemAlloc(&out, most));
    DRIVER(cuMemAlloc(&in, most));
    DRIVER(cuMemHostAlloc(&host_out, most, 0));
    DRIVER(cuMemHostAlloc(&host_in, most, 0));
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && sizes[i] <= most; i++) {
        compare("latency", ping_pong, sizes[i], 1);
        compare("stream", stream, sizes[i], 1);
        compare("allreduce", allreduce, sizes[i], 3);
    }
    return MPI_Finalize();
}
