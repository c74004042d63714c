// What only a mock driver can show of IPC, FI_HMEM and kernels: that the data stays off the host.
#include "device_memory.h"
#include "mock/control.h"

enum { count = 400000 };

static int is_on_fabric(void) {
    return getenv("TUTTI_TRANSPORTS") != NULL;
}

/// Gives how many bytes this rank has staged for it.
static size_t exchange(const int* out, int first) {
    int* in = series(DEVICE, count, -1, 0);
    const size_t before = mock_gpu()->bytes_staged;
    MPI_Sendrecv(out, count, MPI_INT, 1 - world_rank, 0, in, count, MPI_INT, 1 - world_rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
    expect_series(in, count, 1, first, 1);
    discard(DEVICE, in);
    return mock_gpu()->bytes_staged - before;
}

TEST(a_large_message_goes_from_device_to_device_and_is_mapped_once) {
    enter_last_device();
    int* out = series(DEVICE, count + 3, 0, 1);
    for (int offset = 0; offset < 3; offset++)
        CHECK_EQ(exchange(out + offset, offset), 0);
    CHECK_EQ(mock_gpu()->imports, is_on_fabric() ? 0 : 1);
    discard(DEVICE, out);
}

TEST(an_address_that_comes_back_has_its_new_memory) {
    int reuses = 0;
    const int* last = NULL;
    for (int round = 0; round < 8; round++) {
        int* out = series(DEVICE, count, round, 1);
        CHECK_EQ(exchange(out, round), 0);
        reuses += out == last;
        last = out;
        discard(DEVICE, out);
    }
    CHECK(reuses > 0);
}

TEST(mappings_hold_on_to_a_bounded_amount_of_memory) {
    enum { buffers = 6 };
    int *values = series(PAGEABLE, count, 0, 1), *out[buffers];
    for (int i = 0; i < buffers; i++) {
        out[i] = allocate(DEVICE, i == buffers - 1 ? 1100 << 20 : 300 << 20);
        copy_and_wait(out[i], values, count * sizeof(int));
        CHECK_EQ(exchange(out[i], 0), 0);
        CHECK(mock_gpu()->imported_bytes <= 1 << 30);
    }
    for (int i = 0; i < buffers; i++)
        discard(DEVICE, out[i]);
    discard(PAGEABLE, values);
}

TEST(memory_that_cannot_be_exported_or_mapped_is_staged) {
    if (is_on_fabric())
        return;
    int *pooled = series(POOLED, count, 0, 1), *plain = series(DEVICE, count, 0, 1);
    CHECK_EQ(exchange(pooled, 0), 2 * sizeof(int) * count);
    mock_gpu()->import_error = 1;
    CHECK_EQ(exchange(plain, 0), 2 * sizeof(int) * count);
    mock_gpu()->import_error = 0;
#ifdef ON_HIP
    CHECK_EQ(hipGetLastError(), hipSuccess);
#endif
    discard(POOLED, pooled), discard(DEVICE, plain);
}

TEST(one_kernel_packs_many_runs) {
    enum { runs = 1000 };
    int places[runs], packed[runs], position = 0, *data = series(DEVICE, runs * runs, 0, 1);
    for (int i = 0; i < runs; i++)
        places[i] = i * i;
    MPI_Datatype squares;
    MPI_Type_create_indexed_block(runs, 1, places, MPI_INT, &squares), MPI_Type_commit(&squares);
    const struct MockGpu before = *mock_gpu();
    MPI_Pack(data, 1, squares, packed, sizeof packed, &position, WORLD);
    CHECK_EQ(mock_gpu()->kernels - before.kernels, 1);
    CHECK_EQ(mock_gpu()->bytes_staged, before.bytes_staged);
    for (int i = 0; i < runs; i++)
        CHECK_EQ(packed[i], i * i);
    MPI_Type_free(&squares);
    discard(DEVICE, data);
}

static size_t bytes_staged_by_allreduce(int device_error) {
    int* data = series(DEVICE, count, world_rank, 1);
    const struct MockGpu before = *mock_gpu();
    mock_gpu()->allocation_error = device_error;
    MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_INT, MPI_SUM, WORLD);
    mock_gpu()->allocation_error = 0;
    expect_series(data, count, 1, 1, 2);
    CHECK(mock_gpu()->kernels > before.kernels);
    discard(DEVICE, data);
    return mock_gpu()->bytes_staged - before.bytes_staged;
}

TEST(a_long_allreduce_stays_on_the_devices_unless_they_are_full) {
    CHECK(bytes_staged_by_allreduce(2) > 0 || is_on_fabric());
    CHECK_EQ(bytes_staged_by_allreduce(0), 0);
}
