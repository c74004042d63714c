// ranks: 1 2 3
// env: TUTTI_OVERLAP=0 TUTTI_SHM_RINGS=0 TUTTI_UNCACHED_BYTES=1
// env: TUTTI_SHM_METHOD=3
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo TUTTI_UNEXPECTED_LIMIT=1K TUTTI_SPIN_MICROSECONDS=0
// env: TUTTI_EAGER_LIMIT=0 TUTTI_SPIN_MICROSECONDS=0
// env: TUTTI_SHM_FRAGMENT=100 TUTTI_UNCACHED_BYTES=1 TUTTI_UNEXPECTED_LIMIT=1K
// env: TUTTI_TRANSPORTS=ofi FI_PROVIDER=tcp TUTTI_INTERFACES=lo
// env: TUTTI_TRANSPORTS=ofi FI_PROVIDER=shm
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define NEXT ((world_rank + 1) % world_size)
#define PREVIOUS ((world_rank + world_size - 1) % world_size)

enum { LARGEST = 1100000, GUARD = 0x5a };

// Both sides of every threshold: the slot, the fragment, the eager limit and the ring.
static const int sizes[] = {0, 1, 3, 7, 16, 17, 40, 41, 48, 49, 1000, 16384, 16385, 65536, 65537, 262145, LARGEST - 1};
enum { SIZES = sizeof sizes / sizeof *sizes };

static unsigned char out[LARGEST], in[LARGEST];

static unsigned char pattern(int sender, int at) {
    return (unsigned char)(at * 7 + at / 251 + sender);
}

static void prepare(int size) {
    for (int at = 0; at < size; at++)
        out[at] = pattern(world_rank, at);
    memset(in, GUARD, size + 1);
}

static void check_message(const MPI_Status* status, int tag, int size) {
    int count = -1;
    MPI_Get_count(status, MPI_BYTE, &count);
    CHECK_EQ(count, size);
    CHECK_EQ(status->MPI_SOURCE, PREVIOUS);
    CHECK_EQ(status->MPI_TAG, tag);
    int at = 0;
    while (at < size && in[at] == pattern(PREVIOUS, at))
        at++;
    CHECK_EQ(at, size);
    CHECK_EQ(in[size], GUARD);
}

typedef int Send(const void*, int, MPI_Datatype, int, int, MPI_Comm);
typedef int StartSend(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

static void attach(void) {
    static char room[LARGEST + MPI_BSEND_OVERHEAD];
    MPI_Buffer_attach(room, sizeof room);
}

static void detach(void) {
    void* room = NULL;
    int size = 0;
    MPI_Buffer_detach(&room, &size);
    CHECK_EQ(size, LARGEST + MPI_BSEND_OVERHEAD);
}

TEST(every_blocking_mode_fills_a_posted_receive) {
    Send* const modes[] = {MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend};
    for (int i = 0; i < 4 * SIZES; i++) {
        MPI_Request request;
        MPI_Status status;
        prepare(sizes[i / 4]);
        attach();
        MPI_Irecv(in, LARGEST, MPI_BYTE, PREVIOUS, i, WORLD, &request);
        MPI_Barrier(WORLD);
        modes[i % 4](out, sizes[i / 4], MPI_BYTE, NEXT, i, WORLD);
        MPI_Wait(&request, &status);
        check_message(&status, i, sizes[i / 4]);
        detach();
    }
}

TEST(an_early_message_waits_for_its_receive) {
    StartSend* const modes[] = {MPI_Isend, MPI_Issend, MPI_Ibsend};
    for (int i = 0; i < 3 * SIZES; i++) {
        MPI_Request request;
        MPI_Status status;
        MPI_Message message;
        prepare(sizes[i / 3]);
        attach();
        modes[i % 3](out, sizes[i / 3], MPI_BYTE, NEXT, i, WORLD, &request);
        MPI_Probe(MPI_ANY_SOURCE, i, WORLD, &status);
        if (i % 2) {
            MPI_Mprobe(PREVIOUS, MPI_ANY_TAG, WORLD, &message, &status);
            MPI_Mrecv(in, LARGEST, MPI_BYTE, &message, &status);
            CHECK(message == MPI_MESSAGE_NULL);
        } else {
            MPI_Recv(in, LARGEST, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        }
        check_message(&status, i, sizes[i / 3]);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        detach();
    }
}

TEST(an_exchange_may_use_one_buffer_or_two) {
    for (int i = 0; i < SIZES; i++) {
        MPI_Status status;
        prepare(sizes[i]);
        MPI_Sendrecv(out, sizes[i], MPI_BYTE, NEXT, 1, in, LARGEST, MPI_BYTE, PREVIOUS, 1, WORLD, &status);
        check_message(&status, 1, sizes[i]);
        memcpy(in, out, sizes[i]);
        MPI_Sendrecv_replace(in, sizes[i], MPI_BYTE, NEXT, 2, PREVIOUS, 2, WORLD, &status);
        check_message(&status, 2, sizes[i]);
#if MPI_VERSION >= 4
        MPI_Request request;
        memcpy(in, out, sizes[i]);
        MPI_Isendrecv_replace(in, sizes[i], MPI_BYTE, NEXT, 3, PREVIOUS, 3, WORLD, &request);
        MPI_Wait(&request, &status);
        check_message(&status, 3, sizes[i]);
#endif
    }
}

TEST(a_truncated_message_fills_the_buffer_and_no_more) {
    for (int i = 1; i < SIZES; i++) {
        MPI_Request request;
        MPI_Status status;
        prepare(sizes[i]);
        MPI_Isend(out, sizes[i], MPI_BYTE, NEXT, 4, WORLD, &request);
        CHECK_ERROR_CLASS(MPI_Recv(in, sizes[i] / 2, MPI_BYTE, PREVIOUS, 4, WORLD, &status), MPI_ERR_TRUNCATE);
        check_message(&status, 4, sizes[i] / 2);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

TEST(gaps_in_a_datatype_are_left_alone) {
    MPI_Datatype every_other;
    MPI_Type_vector(LARGEST / 6, 3, 6, MPI_BYTE, &every_other);
    MPI_Type_commit(&every_other);
    prepare(LARGEST - 1);
    MPI_Request requests[2];
    MPI_Irecv(in, 1, every_other, PREVIOUS, 5, WORLD, requests);
    MPI_Isend(out, 1, every_other, NEXT, 5, WORLD, requests + 1);
    MPI_Type_free(&every_other);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int at = 0; at < LARGEST / 6 * 6; at++)
        CHECK_EQ(in[at], at % 6 < 3 ? pattern(PREVIOUS, at) : GUARD);
}

TEST(a_synchronous_send_waits_for_its_receive) {
    MPI_Request request;
    int done = 0;
    MPI_Issend(out, 1, MPI_BYTE, NEXT, 6, WORLD, &request);
    MPI_Probe(PREVIOUS, 6, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(in, 1, MPI_BYTE, PREVIOUS, 6, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(a_cancelled_send_is_never_received) {
    MPI_Request request;
    MPI_Status status;
    int flag = 0;
    MPI_Issend(out, 100, MPI_BYTE, NEXT, 7, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    MPI_Barrier(WORLD);
    MPI_Iprobe(PREVIOUS, 7, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
}

TEST(the_null_process_sends_an_empty_message) {
    MPI_Status status;
    MPI_Message message;
    MPI_Send(out, 5, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(in, 5, MPI_BYTE, &message, &status);
    int count = -1;
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQ(count, 0);
    CHECK_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
    CHECK_EQ(status.MPI_TAG, MPI_ANY_TAG);
}

TEST(an_empty_message_needs_no_datatype) {
    MPI_Request request;
    MPI_Status status;
    prepare(0);
    MPI_Irecv(NULL, 0, MPI_DATATYPE_NULL, PREVIOUS, 4, WORLD, &request);
    MPI_Send(NULL, 0, MPI_DATATYPE_NULL, NEXT, 4, WORLD);
    MPI_Wait(&request, &status);
    check_message(&status, 4, 0);
    MPI_Bcast(NULL, 0, MPI_DATATYPE_NULL, 0, WORLD);
    CHECK_ERROR_CLASS(MPI_Send(out, 1, MPI_DATATYPE_NULL, NEXT, 4, WORLD), MPI_ERR_TYPE);
}

TEST(a_message_may_not_end_inside_a_scattered_element) {
    MPI_Datatype scattered;
    MPI_Request request;
    MPI_Type_vector(2, 1, 2, MPI_INT, &scattered);
    MPI_Type_commit(&scattered);
    for (int bytes = 3; bytes <= 5; bytes++) {
        const int error_class = bytes == sizeof(int) ? MPI_SUCCESS : MPI_ERR_TYPE;
        MPI_Isend(out, bytes, MPI_BYTE, NEXT, 0, WORLD, &request);
        CHECK_ERROR_CLASS(MPI_Recv(in, 1, scattered, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE), error_class);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Irecv(in, 1, scattered, PREVIOUS, 1, WORLD, &request);
        MPI_Send(out, bytes, MPI_BYTE, NEXT, 1, WORLD);
        CHECK_ERROR_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), error_class);
    }
    MPI_Type_free(&scattered);
}

TEST(a_bad_argument_is_named) {
    CHECK_ERROR_CLASS(MPI_Send(out, -1, MPI_BYTE, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_Send(NULL, 1, MPI_BYTE, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE);
    CHECK_ERROR_CLASS(MPI_Send(out, 1, MPI_BYTE, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_ERROR_CLASS(MPI_Send(out, 1, MPI_BYTE, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_ERROR_CLASS(MPI_Bsend(out, 1, MPI_BYTE, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Irecv(in, 1, MPI_BYTE, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD), MPI_ERR_RANK);
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(MPI_ERR_RANK, text, &length);
    CHECK(strstr(text, "MPI_Send: dest is 99"));
}
