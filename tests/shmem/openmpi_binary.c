// Is built with Open MPI's oshcc, so it has that library's constants and handles.
#include "check.h"

#include <mpi.h>
#include <shmem.h>

static long counter, sum, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1], sync_words[SHMEM_REDUCE_SYNC_SIZE];

static void check_comparisons_with_five(long* word) {
    const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};
    for (long value = 4; value <= 6; ++value) {
        const int expected[] = {5 == value, 5 != value, 5 > value, 5 >= value, 5 < value, 5 <= value};
        for (int index = 0; index < 6; ++index)
            CHECK_EQ(shmem_long_test(word, comparisons[index], value), expected[index]);
    }
}

static void check_that_mpi_runs(void) {
    int one = 1, total = 0;
    MPI_Allreduce(&one, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(total, 3);
}

int main(void) {
    // MPI starts and finishes with OpenSHMEM, until the program calls MPI_Init.
    shmem_init();
    check_that_mpi_runs();
    shmem_finalize();
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    CHECK_EQ(is_finalized, 1);

    int provided = -1;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    CHECK_EQ(provided, SHMEM_THREAD_MULTIPLE);
    char name[SHMEM_MAX_NAME_LEN];
    shmem_info_get_name(name);
    CHECK_STR_EQ(name, "Tutti");
    const int pes = shmem_n_pes();

    MPI_Init(NULL, NULL);
    int rank = -1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK_EQ(rank, shmem_my_pe());

    shmem_ctx_long_atomic_add(SHMEM_CTX_DEFAULT, &counter, 5, (rank + 1) % pes);
    shmem_long_wait_until(&counter, SHMEM_CMP_GT, 0);
    check_comparisons_with_five(&counter);
    shmem_long_sum_to_all(&sum, &counter, 1, 0, 0, pes, work, sync_words);
    CHECK_EQ(sum, 5 * pes);

    shmem_finalize();
    check_that_mpi_runs();
    MPI_Finalize();
    return 0;
}
