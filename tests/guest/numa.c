// For two ranks that are bound to different NUMA domains.
#define _GNU_SOURCE
#include "harness.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { message_bytes = 256, page_bytes = 4096 };

/// Counts the pages of the job's shared memory that hold a message, by their NUMA domain.
static void find_pages_with(const char* message, int pages[2]) {
    FILE* maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);) {
        void *start = NULL, *end = NULL;
        if (!strstr(line, "memfd:") || sscanf(line, "%p-%p", &start, &end) != 2)
            continue;
        for (char* page = start; page < (char*)end; page += page_bytes) {
            unsigned char is_resident = 0;
            int domain = 0;
            if (mincore(page, page_bytes, &is_resident) == 0 && is_resident &&
                memmem(page, page_bytes, message, message_bytes) &&
                syscall(SYS_get_mempolicy, &domain, NULL, 0, page, MPOL_F_NODE | MPOL_F_ADDR) == 0)
                ++pages[domain];
        }
    }
    fclose(maps);
}

// The sender touches those pages first, so left to itself the kernel would put them in the sender's domain.
TEST(a_queue_lies_in_the_domain_of_its_reader) {
    unsigned own = 0;
    unsigned other = 0;
    char out[message_bytes];
    char in[message_bytes];
    getcpu(NULL, &own);
    // These fit a slot, and rank 0 may send its own before the other has started.
    MPI_Sendrecv(&own, 1, MPI_UNSIGNED, !world_rank, 0, &other, 1, MPI_UNSIGNED, !world_rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(own + other == 1);
    for (int sender = 0; sender < 2; ++sender) {
        for (int round = 0; round < 1000; ++round) {
            // The first ones open a ring, and use up the bounce buffers, which both ranks read in turn.
            memset(out, round < 500 ? 0 : 'a' + sender, sizeof out);
            if (world_rank == sender)
                MPI_Send(out, sizeof out, MPI_CHAR, !sender, 0, MPI_COMM_WORLD);
            else
                MPI_Recv(in, sizeof in, MPI_CHAR, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    int pages[2] = {0, 0};
    find_pages_with(in, pages);
    printf("  rank %d: %d pages in its own domain, %d in the other\n", world_rank, pages[own], pages[other]);
    CHECK(pages[own] > 1 && pages[other] == 0);
}
