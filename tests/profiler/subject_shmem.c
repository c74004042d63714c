// PE 1 comes late to a barrier, and each PE moves 64 + 8 + 8 bytes to its right. With an argument, PE 0 then hangs.
#include <shmem.h>

#include <unistd.h>

int main(int argc, char** argv) {
    static long words[16];
    (void)argv;
    shmem_init();
    const int pe = shmem_my_pe();
    const int pes = shmem_n_pes();
    shmem_long_put(words + 8, words, 8, (pe + 1) % pes);
    shmem_long_atomic_inc(words + 8, (pe + 1) % pes);
    shmem_long_g(words, (pe + pes - 1) % pes);
    usleep(pe == 1 ? 250000 : 0);
    shmem_barrier_all(); // barrier
    if (argc > 1 && pe == 0)
        shmem_long_wait_until(words, SHMEM_CMP_EQ, 1); // stuck
    shmem_finalize();
    return 0;
}
