// What a fabric's hardware is made to do. It runs on the mock in provider.cpp, with ranks 0 and 1 on the fabric.
#define _GNU_SOURCE
#include "counts.h"
#include "harness.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { mib = 1 << 20 };

static struct FabricCounts* counts_from_now(void) {
    struct FabricCounts* counts = dlsym(dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD), "mock_fabric_counts");
    *counts = (struct FabricCounts){0};
    return counts;
}

static char* map(void* at, size_t bytes) {
    return mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

/// From rank 0 to rank 1, with other data each time.
static void pass(char* buffer, int bytes) {
    static char mark = 0;
    ++mark;
    for (int at = 0; at < bytes; at += 1000)
        buffer[at] = (char)(world_rank == 0 ? mark + at : 0);
    if (world_rank == 0)
        MPI_Send(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (world_rank != 1)
        return;
    MPI_Recv(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int at = 0; at < bytes; at += 1000)
        CHECK_EQ(buffer[at], (char)(mark + at));
}

TEST(a_large_send_copies_no_payload) {
    const int bytes = 64 * mib;
    char* buffer = map(NULL, bytes);
    const struct FabricCounts* counts = counts_from_now();
    pass(buffer, bytes);
    CHECK(counts->bytes_sent < 1000);
    if (world_rank == 1) {
        CHECK_EQ(counts->bytes_read[0] + counts->bytes_read[1], bytes);
        CHECK_EQ(counts->first_read, buffer);
        CHECK_EQ(counts->last_read, buffer + bytes - 1);
        CHECK(counts->most_reads_at_once > 1);
    }
    munmap(buffer, bytes);
}

TEST(a_reused_buffer_is_registered_once) {
    char* buffer = malloc(mib);
    pass(buffer, mib);
    const struct FabricCounts* counts = counts_from_now();
    for (int round = 0; round < 8; ++round)
        pass(buffer + round * 5000, mib - round * 50000);
    CHECK_EQ(counts->registrations, 0);
    free(buffer);
}

static void unmap_and_map(char* buffer) {
    munmap(buffer, mib);
    map(buffer, mib);
}

static void map_over_one_page(char* buffer) {
    map(buffer + mib / 2, getpagesize());
}

static void discard_pages(char* buffer) {
    madvise(buffer, mib, MADV_DONTNEED);
}

static void move_other_pages_in(char* buffer) {
    CHECK_EQ(mremap(map(NULL, mib), mib, mib, MREMAP_MAYMOVE | MREMAP_FIXED, buffer), buffer);
}

/// The whole of a mapping can still be moved, though only a part was registered.
static void move_pages_out(char* buffer) {
    char* elsewhere = map(NULL, 2 * mib);
    CHECK_EQ(mremap(buffer, 2 * mib, 2 * mib, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere), elsewhere);
    map(buffer, 2 * mib);
    munmap(elsewhere, 2 * mib);
}

TEST(memory_with_new_pages_is_registered_again) {
    void (*const changes[])(char*) = {unmap_and_map, map_over_one_page, discard_pages, move_other_pages_in,
                                      move_pages_out};
    for (size_t change = 0; change < sizeof changes / sizeof *changes; ++change) {
        char* buffer = map(NULL, 2 * mib);
        pass(buffer, mib);
        changes[change](buffer);
        const struct FabricCounts* counts = counts_from_now();
        pass(buffer, mib);
        CHECK(counts->registrations > 0 || world_rank > 1);
        munmap(buffer, 2 * mib);
    }
}

TEST(a_file_that_is_cut_short_leaves_no_stale_registration) {
    const int file = memfd_create("buffer", 0);
    char* buffer = mmap(NULL, mib, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    for (int round = 0; round < 2; ++round) {
        CHECK(ftruncate(file, 0) == 0 && ftruncate(file, mib) == 0);
        const struct FabricCounts* counts = counts_from_now();
        pass(buffer, mib);
        CHECK(counts->registrations > 0 || world_rank > 1);
    }
    munmap(buffer, mib);
    close(file);
}

TEST(large_messages_are_striped_over_the_rails) {
    const int has_two = getenv("MOCK_ADAPTERS") != NULL;
    char* buffer = map(NULL, mib);
    // The second rail is used once it has connected.
    int is_even = 0;
    for (int round = 0; round < (has_two ? 5000 : 3) && !is_even; ++round) {
        const struct FabricCounts* counts = counts_from_now();
        pass(buffer, mib);
        is_even = counts->bytes_read[1] == mib / 2;
        MPI_Bcast(&is_even, 1, MPI_INT, 1, MPI_COMM_WORLD);
    }
    CHECK_EQ(is_even, has_two);
    munmap(buffer, mib);
}

static MPI_Win window_of(long words, long** base) {
    MPI_Win window;
    MPI_Win_allocate(words * (long)sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, base, &window);
    memset(*base, 0, words * sizeof(long));
    MPI_Barrier(MPI_COMM_WORLD);
    return window;
}

static void await_stop(int process) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    for (; state != 'T'; usleep(1000)) {
        FILE* status = fopen(path, "r");
        CHECK_EQ(fscanf(status, "%*d %*s %c", &state), 1);
        fclose(status);
    }
}

/// The window has room for `words` and a counter. Gives what that held.
static long put_and_count(MPI_Win window, int lock, const long* data, int words) {
    const long step = 5;
    long old = -1, *copy = calloc(words, sizeof *copy);
    MPI_Win_lock(lock, 1, 0, window);
    MPI_Put(data, 1, MPI_LONG, 1, 1, 1, MPI_LONG, window);
    MPI_Put(data + 1, words - 1, MPI_LONG, 1, 2, words - 1, MPI_LONG, window);
    MPI_Fetch_and_op(&step, &old, MPI_LONG, 1, 0, MPI_SUM, window);
    MPI_Win_flush(1, window);
    MPI_Get(copy, words, MPI_LONG, 1, 1, words, MPI_LONG, window);
    MPI_Win_unlock(1, window);
    CHECK(memcmp(copy, data, words * sizeof *data) == 0);
    free(copy);
    return old;
}

/// Only real hardware goes on while the target is stopped.
TEST(one_sided_calls_need_nothing_of_their_target) {
    enum { words = 20000 };
    const int stops = getenv("MOCK_PROVIDER") == NULL;
    static long data[words];
    long* base;
    MPI_Win window = window_of(words + 1, &base);
    int target = getpid();
    if (world_rank == 0)
        CHECK_EQ(put_and_count(window, MPI_LOCK_SHARED, data, words), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Bcast(&target, 1, MPI_INT, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        if (stops) {
            kill(target, SIGSTOP);
            await_stop(target);
        }
        for (int word = 0; word < words; ++word)
            data[word] = 3 * word + 1;
        const struct FabricCounts* counts = counts_from_now();
        CHECK_EQ(put_and_count(window, MPI_LOCK_SHARED, data, words), 5);
        CHECK_EQ(put_and_count(window, MPI_LOCK_EXCLUSIVE, data, words), 10);
        CHECK_EQ(counts->bytes_sent, 0);
        CHECK_EQ(counts->bytes_written, 2 * sizeof data);
        kill(target, SIGCONT);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    CHECK(world_rank != 1 || (base[0] == 15 && base[words] == 3 * (words - 1) + 1));
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}
