// Programs that put a load on the library, or run where the system withholds something.
#include "scenario.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { kib = 1 << 10, mib = 1 << 20 };

static struct rusage usage(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return used;
}

static void swap_blocks(int count) {
    int* data = calloc((size_t)count * size, sizeof *data);
    for (int at = 0; at < count * size; ++at)
        data[at] = at * size + rank;
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, data, count, MPI_INT, WORLD);
    int wrong = 0;
    for (int at = 0; at < count * size; ++at)
        wrong += data[at] != (rank * count + at % count) * size + at / count;
    CHECK(wrong == 0);
    free(data);
}

static void small_blocks(void) {
    swap_blocks(1);
}

static void large_blocks(void) {
    swap_blocks(mib / sizeof(int));
}

/// As a container's runtime does.
static void deny(int system_call) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void no_cross_memory_calls(void) {
    deny(SYS_process_vm_readv);
    deny(SYS_process_vm_writev);
    large_blocks();
}

/// 200 MiB are sent while the receiver only polls. The test sets the limit on unexpected messages to 1 MiB.
static void flood(void) {
    static int message[4 * kib];
    const long peak_before = usage().ru_maxrss;
    for (int round = 0, found = 0; rank == 0 && round < 2000; ++round, usleep(100))
        MPI_Iprobe(1, 1, WORLD, &found, MPI_STATUS_IGNORE);
    for (int number = 0; number < 200 * mib / (int)sizeof message; ++number) {
        message[0] = rank * number;
        if (rank == 1)
            MPI_Send(message, sizeof message, MPI_BYTE, 0, 0, WORLD);
        else
            MPI_Recv(message, sizeof message, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(message[0] == number);
    }
    CHECK(usage().ru_maxrss - peak_before < 32L * kib);
}

/// Each would fit a cache line, but costs its receiver far more. The test sets the limit to 8 MiB.
static void empty_flood(void) {
    enum { count = 1000000 };
    const long peak_before = usage().ru_maxrss;
    for (int round = 0, found = 0; rank == 0 && round < count; ++round)
        MPI_Iprobe(1, 1, WORLD, &found, MPI_STATUS_IGNORE);
    for (int number = 0; number < count; ++number) {
        if (rank == 1)
            MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
        else
            MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(usage().ru_maxrss - peak_before < 16L * kib);
}

static void endless_sends(void) {
    static char message[kib];
    for (;;)
        MPI_Send(message, sizeof message, MPI_BYTE, 1 - rank, 0, WORLD);
}

/// Windows and collectives' shared memory, of far more in all than the limit on file size.
static void shared_memory_again_and_again(void) {
    const struct rlimit limit = {64L * mib, 64L * mib};
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    for (int round = 0; round < 200; ++round) {
        char* memory = NULL;
        MPI_Comm copy;
        MPI_Win win;
        MPI_Comm_dup(WORLD, &copy);
        for (int calls = 0; calls < 40; ++calls)
            MPI_Barrier(copy);
        MPI_Win_allocate_shared(4L * mib + round * 16L * kib, 1, MPI_INFO_NULL, copy, &memory, &win);
        CHECK_EQ(memory[0]++, 0);
        MPI_Win_free(&win);
        MPI_Comm_free(&copy);
    }
}

/// The same MiB of memory lies at every MiB of each buffer, so the message's size costs none.
static void huge_message(void) {
    const MPI_Count bytes = (MPI_Count)2049 * mib;
    const int file = (int)syscall(SYS_memfd_create, "piece", 0);
    char* data = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(ftruncate(file, 2L * mib) == 0 && data != MAP_FAILED);
    for (MPI_Count at = 0; at < bytes; at += mib)
        CHECK(mmap(data + at, mib, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file,
                   at + mib == bytes ? mib : 0) != MAP_FAILED);
    if (rank == 0) {
        data[bytes - 1] = 7;
        MPI_Send_c(data, bytes, MPI_BYTE, 1, 0, WORLD);
        return;
    }
    MPI_Status status;
    MPI_Count received = 0;
    MPI_Recv_c(data, bytes, MPI_BYTE, 0, 0, WORLD, &status);
    MPI_Get_count_c(&status, MPI_BYTE, &received);
    CHECK(received == bytes && data[bytes - 1] == 7 && data[mib - 1] == 0);
}

static void many_communicators(void) {
    enum { count = 70000 };
    static MPI_Comm copies[count];
    for (int at = 0; at < count; ++at)
        MPI_Comm_dup(WORLD, &copies[at]);
    for (int at = 0; at < count; at += 1000) {
        int sum = at;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copies[at]);
        CHECK(sum == at * size);
    }
    for (int at = 0; at < count; ++at)
        MPI_Comm_free(&copies[at]);
}

/// They are matched last first, so a search that walked the queue would never end.
static void many_requests(void) {
    enum { count = 1000000 };
    static MPI_Request requests[count];
    static int values[count];
    for (int tag = 0; tag < count; ++tag)
        MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
    for (int tag = count - 1; tag >= 0; --tag)
        MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int tag = 0; tag < count; ++tag)
        CHECK(values[tag] == tag);
}

/// A rank that polled, or took short naps, would give up its CPU thousands of times or never.
static void long_wait(void) {
    const long sleeps_before = usage().ru_nvcsw;
    if (rank == 1)
        sleep(1);
    MPI_Barrier(WORLD);
    const long sleeps = usage().ru_nvcsw - sleeps_before;
    CHECK(sleeps > 0 && sleeps < 200);
}

static void* receive_one(void* value) {
    MPI_Recv(value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

/// Threads that kept waking each other would give up the CPU tens of thousands of times.
static void long_wait_in_threads(void) {
    enum { threads = 3 };
    int values[threads] = {0};
    MPI_Barrier(WORLD);
    if (rank == 1) {
        sleep(1);
        for (int thread = 0; thread < threads; ++thread)
            MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    const long sleeps_before = usage().ru_nvcsw;
    pthread_t receivers[threads];
    for (int thread = 0; thread < threads; ++thread)
        pthread_create(&receivers[thread], NULL, receive_one, &values[thread]);
    for (int thread = 0; thread < threads; ++thread)
        CHECK(pthread_join(receivers[thread], NULL) == 0 && values[thread] == 1);
    CHECK(usage().ru_nvcsw - sleeps_before < 1000);
}

static void server(void) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm client;
    MPI_Open_port(MPI_INFO_NULL, port);
    dprintf(STDOUT_FILENO, "%s\n", port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
    dprintf(STDOUT_FILENO, "met\n");
    for (int found = 0; !found; usleep(1000)) // To poll is never a deadlock.
        MPI_Iprobe(0, 0, client, &found, MPI_STATUS_IGNORE);
}

static int calls_until_stall = -1;

/// Stands in for the C library's.
int connect(int socket, const struct sockaddr* address, socklen_t length) { // NOLINT(readability-inconsistent-*)
    if (calls_until_stall >= 0 && calls_until_stall-- == 0)
        pause();
    return (int)syscall(SYS_connect, socket, address, length);
}

/// It calls the port, and stalls before it calls the server's launcher.
static void stalling_client(void) {
    char own_port[MPI_MAX_PORT_NAME];
    MPI_Comm met;
    MPI_Open_port(MPI_INFO_NULL, own_port); // This makes the call to its own launcher.
    calls_until_stall = 1;
    MPI_Comm_connect(getenv("PORT"), MPI_INFO_NULL, 0, WORLD, &met);
}

static void endless_traffic(void) {
    MPI_Barrier(WORLD);
    dprintf(STDOUT_FILENO, "%d %d\n", rank, getpid());
    for (int round = 0;; ++round)
        swap_blocks(1 << round % 16);
}

const struct Scenario scenarios[] = {
    SCENARIO(server),       SCENARIO(stalling_client),       SCENARIO(small_blocks),
    SCENARIO(large_blocks), SCENARIO(no_cross_memory_calls), SCENARIO(flood),
    SCENARIO(huge_message), SCENARIO(many_communicators),    SCENARIO(many_requests),
    SCENARIO(long_wait),    SCENARIO(long_wait_in_threads),  SCENARIO(endless_traffic),
    SCENARIO(empty_flood),  SCENARIO(endless_sends),         SCENARIO(shared_memory_again_and_again),
    {NULL, NULL},
};
