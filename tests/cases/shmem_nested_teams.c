// ranks: 6
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// The start and stride of a team split count in the parent team's numbering, not the world's.
#include "check.h"

#include <shmem.h>
#include <stddef.h>

static int contribution, sum = -1;

int main(void) {
    shmem_team_t odd = SHMEM_TEAM_INVALID, ends = SHMEM_TEAM_INVALID;
    shmem_init();
    int me = shmem_my_pe();
    contribution = 1 << me;
    shmem_barrier_all();
    // The odd team is world PEs 1, 3, 5; every second member of it is world PEs 1 and 5.
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, 3, NULL, 0, &odd), 0);
    CHECK_EQ(odd != SHMEM_TEAM_INVALID, me % 2);
    if (odd != SHMEM_TEAM_INVALID) {
        CHECK_EQ(shmem_team_my_pe(odd), me / 2);
        CHECK_EQ(shmem_team_split_strided(odd, 0, 2, 2, NULL, 0, &ends), 0);
        CHECK_EQ(ends != SHMEM_TEAM_INVALID, me != 3);
    }
    if (ends != SHMEM_TEAM_INVALID) {
        CHECK_EQ(shmem_team_n_pes(ends), 2);
        CHECK_EQ(shmem_team_my_pe(ends), me == 5);
        CHECK_EQ(shmem_team_translate_pe(ends, 1, SHMEM_TEAM_WORLD), 5);
        CHECK_EQ(shmem_team_translate_pe(ends, 1, odd), 2);
        CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 3, ends), -1);
        CHECK_EQ(shmem_int_sum_reduce(ends, &sum, &contribution, 1), 0);
        shmem_team_destroy(ends);
    }
    if (odd != SHMEM_TEAM_INVALID)
        shmem_team_destroy(odd);
    shmem_barrier_all();
    CHECK_EQ(sum, me == 1 || me == 5 ? (1 << 1) + (1 << 5) : -1);
    shmem_finalize();
    return 0;
}
