// MPI calls on a GPU's memory. They run on a mock driver or on a real one: see README.md.
#include "device_memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const int counts[] = {1, 700, 15000, 70001, 800000};
enum { SIZES = sizeof counts / sizeof *counts };
static int left, right;

static void enter(void) {
    left = (world_rank + world_size - 1) % world_size, right = (world_rank + 1) % world_size;
    enter_last_device();
}

TEST(host_memory_serves_before_the_driver_has_started) {
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQ(value, world_size);
}

TEST(either_side_may_be_of_any_kind) {
    enter();
    for (int kinds = 0; kinds < KINDS * KINDS; kinds++) {
        const Kind from = kinds / KINDS, to = kinds % KINDS;
        for (int size = 0; size < SIZES; size += from == DEVICE ? 1 : 3) {
            const int count = counts[size];
            int *out = series(from, count, kinds + world_rank, 3), *in = series(to, count, -1, 0);
            MPI_Sendrecv(out, count, MPI_INT, right, 0, in, count, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
            expect_series(in, count, 1, kinds + left, 3);
            discard(from, out), discard(to, in);
        }
    }
}

TEST(a_strided_receive_leaves_its_gaps_alone) {
    enter();
    for (int size = 0; size < SIZES; size++) {
        const int count = counts[size];
        int *out = series(DEVICE, 3 * count, world_rank, 1), *in = series(DEVICE, 2 * count, -1, 0);
        MPI_Datatype thirds, halves;
        MPI_Type_vector(count, 1, 3, MPI_INT, &thirds), MPI_Type_commit(&thirds);
        MPI_Type_vector(count, 1, 2, MPI_INT, &halves), MPI_Type_commit(&halves);
        MPI_Sendrecv(out, 1, thirds, right, 0, in, 1, halves, left, 0, WORLD, MPI_STATUS_IGNORE);
        expect_series(in, count, 2, left, 3);
        expect_series(in + 1, count, 2, -1, 0);
        MPI_Sendrecv(out, count, MPI_INT, right, 0, in + 1, 1, halves, left, 0, WORLD, MPI_STATUS_IGNORE);
        expect_series(in, count, 2, left, 3);
        expect_series(in + 1, count, 2, left, 1);
        MPI_Type_free(&thirds), MPI_Type_free(&halves);
        discard(DEVICE, out), discard(DEVICE, in);
    }
}

TEST(a_type_of_addresses_may_join_the_host_and_the_device) {
    enter();
    int header = 5 + world_rank, in[4], *data = series(DEVICE, 3, 6 + world_rank, 1);
    MPI_Aint addresses[2];
    MPI_Datatype both;
    MPI_Get_address(&header, addresses), MPI_Get_address(data, addresses + 1);
    MPI_Type_create_hindexed(2, (int[]){1, 3}, addresses, MPI_INT, &both), MPI_Type_commit(&both);
    MPI_Sendrecv(MPI_BOTTOM, 1, both, right, 0, in, 4, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    expect_series(in, 4, 1, 5 + left, 1);
    MPI_Type_free(&both);
    discard(DEVICE, data);
}

/// It would fault on device memory.
static void add(void* in, void* in_out, int* count, MPI_Datatype* type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int*)in_out)[i] += ((int*)in)[i];
}

TEST(ranks_may_reduce_from_and_to_different_kinds) {
    enter();
    MPI_Op own_sum;
    MPI_Op_create(add, 1, &own_sum);
    for (int round = 0; round < 2 * SIZES; round++) {
        const int count = counts[round / 2];
        const Kind from = (world_rank + round) % 2 ? DEVICE : PAGEABLE, to = world_rank % 3 ? PAGEABLE : DEVICE;
        int *out = series(from, count, world_rank, 2), *in = series(to, count, -1, 0);
        MPI_Allreduce(out, in, count, MPI_INT, round % 2 ? own_sum : MPI_SUM, WORLD);
        expect_series(in, count, 1, world_size * (world_size - 1) / 2, 2 * world_size);
        discard(from, out), discard(to, in);
    }
    MPI_Op_free(&own_sum);
}

TEST(a_dynamic_window_may_hold_device_memory) {
    enter();
    enum { count = 5000 };
    int *memory = series(DEVICE, count, 0, 1), *operand = series(DEVICE, count, 10, 0);
    MPI_Aint own, theirs;
    MPI_Win window;
    MPI_Get_address(memory, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, memory, count * sizeof *memory);
    MPI_Win_fence(0, window);
    MPI_Accumulate(operand, count, MPI_INT, right, theirs, count, MPI_INT, MPI_SUM, window);
    MPI_Accumulate(operand, count, MPI_INT, world_rank, own, count, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    expect_series(memory, count, 1, 20, 1);
    MPI_Win_detach(window, memory);
    MPI_Win_free(&window);
    discard(DEVICE, memory), discard(DEVICE, operand);
}

TEST(a_file_is_written_and_read_in_the_background) {
    enter();
    enum { count = 300000 };
    int *out = series(DEVICE, count, world_rank, 1), *in = series(DEVICE, count, -1, 0), job = getpid();
    char name[64];
    MPI_File file;
    MPI_Request request;
    MPI_Bcast(&job, 1, MPI_INT, 0, WORLD);
    snprintf(name, sizeof name, "device_buffers.%d", job);
    MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_iwrite_at(file, (MPI_Offset)sizeof(int) * count * world_rank, out, count, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file);
    MPI_File_read_at_all(file, (MPI_Offset)sizeof(int) * count * left, in, count, MPI_INT, MPI_STATUS_IGNORE);
    expect_series(in, count, 1, left, 1);
    MPI_File_close(&file);
    discard(DEVICE, out), discard(DEVICE, in);
}

TEST(every_reduction_takes_long_vectors) {
    enter();
    const int count = 3 * 400000, part = count / world_size, below = world_rank * (world_rank - 1) / 2;
    const int total = world_size * (world_size - 1) / 2;
    int *out = series(DEVICE, count, world_rank, 1), *in = series(DEVICE, count, -1, 0);
    MPI_Request request;
    MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, world_size - 1, WORLD);
    expect_series(in, count, 1, right == 0 ? total : -1, right == 0 ? world_size : 0);
    MPI_Reduce_scatter_block(out, in, part, MPI_INT, MPI_MAX, WORLD);
    expect_series(in, part, 1, world_size - 1 + world_rank * part, 1);
    MPI_Scan(out, in, count, MPI_INT, MPI_SUM, WORLD);
    expect_series(in, count, 1, below + world_rank, world_rank + 1);
    MPI_Exscan(out, in, count, MPI_INT, MPI_SUM, WORLD);
    expect_series(in, count, 1, below, world_rank > 0 ? world_rank : 1);
    MPI_Iallreduce(MPI_IN_PLACE, out, count, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_series(out, count, 1, total, world_size);
    discard(DEVICE, out), discard(DEVICE, in);
}

/// The bytes are such that every type finds small, finite numbers and some zeros in them.
static void expect_same_bits_as_on_host(MPI_Datatype type, MPI_Op op) {
    enum { bytes = 4800 };
    unsigned char left_values[bytes], right_values[bytes], found[bytes];
    for (int i = 0; i < bytes; i++) {
        const int mask = i % 4 == 3 ? 0xbf : 0xff;
        left_values[i] = i / 16 % 5 == 0 ? 0 : (random_below(256) & mask) | (i % 4 == 3 ? 0x3e : 0);
        right_values[i] = i / 16 % 3 == 0 ? left_values[i] : (random_below(256) & mask) | (i % 4 == 3 ? 0x3e : 0);
    }
    int size;
    MPI_Type_size(type, &size);
    void *in = allocate(DEVICE, bytes), *in_out = allocate(DEVICE, bytes);
    copy_and_wait(in, left_values, bytes), copy_and_wait(in_out, right_values, bytes);
    MPI_Reduce_local(in, in_out, bytes / size, type, op);
    MPI_Reduce_local(left_values, right_values, bytes / size, type, op);
    copy_and_wait(found, in_out, bytes);
    CHECK(memcmp(found, right_values, bytes) == 0);
    release(DEVICE, in), release(DEVICE, in_out);
}

TEST(a_reduction_gives_the_same_bits_as_on_the_host) {
    enter();
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                          MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
    const MPI_Datatype integers[] = {MPI_INT8_T,  MPI_INT16_T,  MPI_INT,      MPI_LONG,
                                     MPI_UINT8_T, MPI_UINT16_T, MPI_UNSIGNED, MPI_UINT64_T};
    const MPI_Datatype pairs[] = {MPI_FLOAT_INT, MPI_2INT, MPI_2REAL, MPI_2DOUBLE_PRECISION};
    for (int op = 0; op < 10; op++) {
        for (int type = 0; type < 8; type++)
            expect_same_bits_as_on_host(integers[type], ops[op]);
        for (int is_wide = 0; is_wide < 2 && op < 4; is_wide++) {
            expect_same_bits_as_on_host(is_wide ? MPI_DOUBLE : MPI_FLOAT, ops[op]);
            expect_same_bits_as_on_host(is_wide ? MPI_C_DOUBLE_COMPLEX : MPI_C_FLOAT_COMPLEX, ops[op % 2]);
            expect_same_bits_as_on_host(pairs[op], is_wide ? MPI_MINLOC : MPI_MAXLOC);
        }
    }
}

TEST(a_long_message_is_cut_to_its_buffer) {
    enter();
    enum { count = 400000 };
    int *out = series(DEVICE, count, world_rank, 1), *in = series(DEVICE, count, -1, 0);
    CHECK_ERROR_CLASS(
        MPI_Sendrecv(out + 1, count - 1, MPI_INT, right, 0, in, count / 2, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE),
        MPI_ERR_TRUNCATE);
    expect_series(in, count / 2, 1, left + 1, 1);
    expect_series(in + count / 2, count / 2, 1, -1, 0);
    discard(DEVICE, out), discard(DEVICE, in);
}

TEST(a_device_serves_again_after_a_reset_and_no_other_is_woken) {
    enum { count = 100000 };
    enter();
    reset_device();
    enter();
    int *out = series(DEVICE, count, world_rank, 1), *in = series(DEVICE, count, -1, 0);
    leave_device();
    MPI_Sendrecv(out, count, MPI_INT, right, 0, in, count, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(has_left_device());
#ifndef ON_HIP
    CHECK(last_device() == 0 || !is_first_device_active());
#endif
    enter();
    expect_series(in, count, 1, left, 1);
    discard(DEVICE, out), discard(DEVICE, in);
}
