// What only a mock driver can show of the default settings.
#include "device_memory.h"
#include "mock/control.h"

#include <string.h>

static void expect_error(int code, int wanted_class, const char* cause) {
    char text[MPI_MAX_ERROR_STRING];
    int error_class, length;
    MPI_Error_class(code, &error_class);
    MPI_Error_string(code, text, &length);
    CHECK_EQ(error_class, wanted_class);
    CHECK(strstr(text, cause) != NULL);
}

#ifdef ON_HIP
int hsa_system_get_info(int attribute, void* value);

TEST(host_buffers_leave_the_driver_unstarted) {
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(hsa_system_get_info(0, &value) != 0);
}
#endif

TEST(a_driver_error_is_returned_with_its_cause_and_the_next_call_works) {
    enum { out_of_memory = 2, illegal_address = 700 };
    enter_last_device();
    int *data = series(DEVICE, 4, 1, 1), received[4];
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    mock_gpu()->pinning_error = out_of_memory;
    int code = MPI_Send(data, 4, MPI_INT, 0, 0, MPI_COMM_SELF);
    expect_error(code, MPI_ERR_NO_MEM, "MPI_Send");
    expect_error(code, MPI_ERR_NO_MEM, "lloc has failed with error 2: out of memory");
    mock_gpu()->pinning_error = 0;
    mock_gpu()->waiting_error = illegal_address;
    expect_error(MPI_Send(data, 4, MPI_INT, 0, 0, MPI_COMM_SELF), MPI_ERR_OTHER, "error 700");
    expect_error(MPI_Recv(data, 4, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE), MPI_ERR_OTHER, "error 700");
    mock_gpu()->waiting_error = 0;
    CHECK_EQ(MPI_Sendrecv(data, 4, MPI_INT, 0, 0, received, 4, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE), 0);
    CHECK_EQ(received[3], 4);
    discard(DEVICE, data);
}

TEST(a_job_goes_on_when_no_more_can_be_pinned) {
    enum { count = 400000 };
    enter_last_device();
    int *out = series(DEVICE, count, world_rank, 1), *in = series(DEVICE, count, -1, 0);
    mock_gpu()->pinning_error = 2;
    MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, WORLD);
    expect_series(in, count, 1, 1, 2);
    mock_gpu()->pinning_error = 0;
    discard(DEVICE, out), discard(DEVICE, in);
}

TEST(many_messages_pin_little_memory) {
    enum { messages = 40, count = 100000 };
    enter_last_device();
    int *out = series(DEVICE, count, 0, 1), *in = series(DEVICE, messages * count, -1, 0);
    MPI_Request requests[2 * messages];
    for (int i = 0; i < messages; i++) {
        MPI_Irecv(in + (long)i * count, count, MPI_INT, 1 - world_rank, i, MPI_COMM_WORLD, requests + i);
        MPI_Isend(out, count, MPI_INT, 1 - world_rank, i, MPI_COMM_WORLD, requests + messages + i);
    }
    MPI_Waitall(2 * messages, requests, MPI_STATUSES_IGNORE);
    expect_series(in + count - 1, messages, count, count - 1, 0);
    CHECK(mock_gpu()->pinned_bytes <= 20 << 20);
    discard(DEVICE, out), discard(DEVICE, in);
}

TEST(a_reduction_copies_its_vector_once_each_way_and_takes_no_untried_path) {
    enum { count = 400000 };
    enter_last_device();
    int* data = series(DEVICE, count, world_rank, 1);
    const size_t before = mock_gpu()->bytes_staged;
    MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_INT, MPI_SUM, WORLD);
    expect_series(data, count, 1, 1, 2);
    CHECK_EQ(mock_gpu()->bytes_staged - before, 2 * sizeof(int) * count);
    CHECK_EQ(mock_gpu()->imports + mock_gpu()->kernels, 0);
    discard(DEVICE, data);
}
