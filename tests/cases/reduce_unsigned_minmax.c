// ranks: 3
// MPI_MIN and MPI_MAX compare every unsigned type as unsigned, for short and long vectors.
#include "check.h"

#include <mpi.h>
#include <stdint.h>

enum { max_count = 1031 };

// For each element one rank holds a small value and the others hold one with the top bit set.
#define CHECK_MIN_AND_MAX(T, type)                                                                                     \
    for (int count = 1; count <= max_count; count += max_count - 1) {                                                  \
        T in[max_count], lo[max_count], hi[max_count], top = (T)-1;                                                    \
        for (int i = 0; i < count; i++)                                                                                \
            in[i] = hi[i] = i % 3 == rank ? (T)(i % 100) : (T)(top - rank);                                            \
        MPI_Allreduce(in, lo, count, type, MPI_MIN, MPI_COMM_WORLD);                                                   \
        MPI_Allreduce(MPI_IN_PLACE, hi, count, type, MPI_MAX, MPI_COMM_WORLD);                                         \
        for (int i = 0; i < count; i++) {                                                                              \
            CHECK_EQ(lo[i], i % 100);                                                                                  \
            CHECK_EQ(top - hi[i], i % 3 == 0);                                                                         \
        }                                                                                                              \
    }

int main(int argc, char** argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK_MIN_AND_MAX(unsigned char, MPI_UNSIGNED_CHAR);
    CHECK_MIN_AND_MAX(unsigned short, MPI_UNSIGNED_SHORT);
    CHECK_MIN_AND_MAX(unsigned, MPI_UNSIGNED);
    CHECK_MIN_AND_MAX(unsigned long, MPI_UNSIGNED_LONG);
    CHECK_MIN_AND_MAX(unsigned long long, MPI_UNSIGNED_LONG_LONG);
    CHECK_MIN_AND_MAX(uint8_t, MPI_UINT8_T);
    CHECK_MIN_AND_MAX(uint16_t, MPI_UINT16_T);
    CHECK_MIN_AND_MAX(uint32_t, MPI_UINT32_T);
    CHECK_MIN_AND_MAX(uint64_t, MPI_UINT64_T);
    MPI_Finalize();
    return 0;
}
