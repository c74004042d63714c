// ranks: 2
// env: TUTTI_SHM_METHOD=1
// env: TUTTI_SHM_METHOD=2
// env: TUTTI_SHM_METHOD=3
// env: TUTTI_SHM_METHOD=3 TUTTI_OVERLAP=0 TUTTI_SHM_RINGS=0
// abis: standard
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST = 700001, ROUNDS = 24, WINDOW = 3 };

static unsigned char* allocate(int is_shared, size_t bytes) {
    unsigned char* memory = NULL;
    if (!is_shared)
        return malloc(bytes);
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, (void*)&memory);
    return memory;
}

static void release(int is_shared, unsigned char* memory) {
    if (is_shared)
        MPI_Free_mem(memory);
    else
        free(memory);
}

static int count_others(const unsigned char* bytes, int count, int value) {
    int others = 0;
    for (int index = 0; index < count; ++index)
        others += bytes[index] != (unsigned char)value;
    return others;
}

// Enough rounds of one size for a trial of every method.
static void pass_around(int is_out_shared, int is_in_shared, int bytes) {
    const int next = (world_rank + 1) % world_size;
    const int previous = (world_rank + world_size - 1) % world_size;
    const size_t stride = (size_t)bytes + 1;
    unsigned char* out = allocate(is_out_shared, WINDOW * stride);
    unsigned char* in = allocate(is_in_shared, WINDOW * stride);
    memset(in, 0, WINDOW * stride);
    for (int round = 0; round < ROUNDS; ++round) {
        MPI_Request requests[WINDOW][2];
        for (int slot = 0; slot < WINDOW; ++slot) {
            memset(out + slot * stride, 1 + round + 40 * slot + world_rank, stride);
            MPI_Irecv(in + slot * stride, bytes + 1, MPI_BYTE, previous, slot, MPI_COMM_WORLD, &requests[slot][0]);
            MPI_Isend(out + slot * stride, bytes, MPI_BYTE, next, slot, MPI_COMM_WORLD, &requests[slot][1]);
        }
        for (int slot = 0; slot < WINDOW; ++slot) {
            MPI_Waitall(2, requests[slot], MPI_STATUSES_IGNORE);
            memset(out + slot * stride, 0xff, stride);
            CHECK_EQ(count_others(in + slot * stride, bytes, 1 + round + 40 * slot + previous), 0);
            CHECK_EQ(in[slot * stride + bytes], 0);
        }
    }
    release(is_out_shared, out);
    release(is_in_shared, in);
}

TEST(every_method_carries_private_and_shared_buffers) {
    for (int kinds = 0; kinds < 4; ++kinds) {
        pass_around(kinds & 1, kinds >> 1, 65537);
        pass_around(kinds & 1, kinds >> 1, LARGEST);
    }
}

TEST(a_forked_child_has_its_own_copy_of_allocated_memory) {
    unsigned char* memory = allocate(1, LARGEST);
    memset(memory, 1, LARGEST);
    const pid_t child = fork();
    if (child == 0) {
        const int others = count_others(memory, LARGEST, 1);
        memset(memory, 2, LARGEST);
        _exit(others != 0);
    }
    memset(memory, 3, LARGEST);
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    CHECK_EQ(count_others(memory, LARGEST, 3), 0);
    MPI_Free_mem(memory);
}
