// Heat spreads over a plate whose columns are divided among the ranks. The data never leaves the GPUs: MPI is handed
// device pointers, and a datatype picks out the columns of the halo.
//
//   nvcc -ccbin mpicxx halo.cu -o halo
//   mpiexec -n 4 --gpu-bind closest ./halo
#include <cuda_runtime.h>
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

constexpr int rows = 256;
constexpr int columns = 64;
/// Each row has a cell of the halo at either end.
constexpr int pitch = columns + 2;
constexpr int steps = 200;

/// The plate wraps around in both directions.
__global__ void diffuse(const double* now, double* next) {
    const int row = blockIdx.x;
    const int column = threadIdx.x + 1;
    const int here = row * pitch + column;
    const double above = now[(row + rows - 1) % rows * pitch + column];
    const double below = now[(row + 1) % rows * pitch + column];
    next[here] = 0.2 * (now[here] + now[here - 1] + now[here + 1] + above + below);
}

static void check(cudaError_t result) {
    if (result == cudaSuccess)
        return;
    std::fprintf(stderr, "halo: %s\n", cudaGetErrorString(result));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int left = (rank + size - 1) % size;
    const int right = (rank + 1) % size;

    MPI_Datatype column;
    MPI_Type_vector(rows, 1, pitch, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);

    // All the heat starts in the first rank's first column.
    std::vector<double> plate(rows * pitch);
    for (int row = 0; row < rows && rank == 0; ++row)
        plate[row * pitch + 1] = 1;
    const size_t bytes = plate.size() * sizeof(double);
    double* now = nullptr;
    double* next = nullptr;
    check(cudaMalloc(&now, bytes));
    check(cudaMalloc(&next, bytes));
    check(cudaMemcpy(now, plate.data(), bytes, cudaMemcpyHostToDevice));

    for (int step = 0; step < steps; ++step) {
        // MPI waits for no kernel or copy of the program's.
        check(cudaDeviceSynchronize());
        MPI_Sendrecv(now + 1, 1, column, left, 0, now + columns + 1, 1, column, right, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Sendrecv(now + columns, 1, column, right, 0, now, 1, column, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        diffuse<<<rows, columns>>>(now, next);
        std::swap(now, next);
    }

    check(cudaMemcpy(plate.data(), now, bytes, cudaMemcpyDeviceToHost));
    double heat = 0;
    for (int row = 0; row < rows; ++row)
        for (int cell = 1; cell <= columns; ++cell)
            heat += plate[row * pitch + cell];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        std::printf("after %d steps the plate holds %.6f of its %d units of heat\n", steps, heat, rows);

    check(cudaFree(now));
    check(cudaFree(next));
    MPI_Type_free(&column);
    MPI_Finalize();
    return std::fabs(heat - rows) < 1e-6 ? 0 : 1;
}
