// ranks: 3
// abis: openmpi
// What Open MPI accepts beyond the standard, and its programs therefore do.
#include "harness.h"

enum { ROUNDS = 40, MOST_RANKS = 16 };

static int sum_below(int bound) {
    return bound * (bound - 1) / 2;
}

TEST(a_reduction_takes_one_buffer_twice) {
    for (int round = 0; round < ROUNDS; ++round) {
        int values[] = {world_rank, world_rank};
        MPI_Allreduce(&values[0], &values[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQ(values[0], sum_below(world_size));
        MPI_Scan(&values[1], &values[1], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQ(values[1], sum_below(world_rank + 1));
    }
}

static void expect_ranks(const int* blocks, int offset) {
    for (int rank = 0; rank < world_size; ++rank)
        CHECK_EQ(blocks[rank], offset + rank);
}

TEST(a_gather_takes_its_block_from_the_receive_buffer) {
    int blocks[MOST_RANKS];
    for (int round = 0; round < ROUNDS; ++round) {
        int* const own = round % 2 ? &blocks[world_rank] : &blocks[0];
        *own = round + world_rank;
        MPI_Allgather(own, 1, MPI_INT, blocks, 1, MPI_INT, MPI_COMM_WORLD);
        expect_ranks(blocks, round);
    }
    blocks[world_rank] = world_rank;
    MPI_Gather(&blocks[world_rank], 1, MPI_INT, blocks, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (world_rank == 1)
        expect_ranks(blocks, 0);
}

// Open MPI accepts this too, but overwrites blocks before it has sent them.
TEST(an_alltoall_takes_one_buffer_twice) {
    int blocks[MOST_RANKS], ones[MOST_RANKS], places[MOST_RANKS];
    for (int round = 0; round < ROUNDS; ++round) {
        for (int rank = 0; rank < world_size; ++rank) {
            blocks[rank] = 100 * rank + world_rank;
            ones[rank] = 1;
            places[rank] = rank;
        }
        if (round % 2)
            MPI_Alltoall(blocks, 1, MPI_INT, blocks, 1, MPI_INT, MPI_COMM_WORLD);
        else
            MPI_Alltoallv(blocks, ones, places, MPI_INT, blocks, ones, places, MPI_INT, MPI_COMM_WORLD);
        expect_ranks(blocks, 100 * world_rank);
    }
}

TEST(bytes_are_unsigned_numbers) {
    const unsigned char own = world_rank == 0 ? 200 : 1;
    unsigned char result;
    MPI_Allreduce(&own, &result, 1, MPI_BYTE, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(result, 199 + world_size);
    MPI_Allreduce(&own, &result, 1, MPI_BYTE, MPI_MAX, MPI_COMM_WORLD);
    CHECK_EQ(result, 200);
}

// Open MPI lacks the call, so programs look for it at run time.
__attribute__((weak)) int MPI_Abi_get_fortran_info(MPI_Info* info);

TEST(nothing_is_promised_that_the_header_lacks) {
    int version, subversion;
    MPI_Info info = MPI_INFO_ENV;
    MPI_Get_version(&version, &subversion);
    CHECK(version == 4 && subversion == 0);
    CHECK_ERROR_CLASS(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRHANDLER_NULL), MPI_ERR_ARG);
    CHECK(MPI_Abi_get_fortran_info != NULL);
    MPI_Abi_get_fortran_info(&info);
    CHECK(info == MPI_INFO_NULL);
}
