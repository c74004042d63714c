// Counts the k-mers of a genome in a hash table that is spread over all PEs, as assemblers do.
//
//     oshcc hash_table.c -o hash_table && oshrun -n 4 ./hash_table
//
// Each PE reads a share of the genome and inserts with atomics alone, so the owner of a slot takes no part. Then each
// checks some of the counts against a plain search.
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { genome_length = 20000, kmer_length = 7, kmer_count = genome_length - kmer_length + 1, samples = 50 };

typedef struct {
    /// The k-mer plus one, or 0 while the slot is free.
    long key;
    long count;
} Slot;

static Slot* slots;
static long slots_per_pe;
static long distinct, total, mistakes;

static uint64_t scramble(uint64_t bits) {
    bits = (bits + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    return bits ^ bits >> 29;
}

/// The genome is made up, two bits to a base, so every PE can read any of it.
static long kmer_at(long position) {
    long kmer = 0;
    for (int base = 0; base < kmer_length; ++base)
        kmer = kmer << 2 | (long)(scramble(position + base) >> 62);
    return kmer;
}

/// Finds the k-mer's slot, or claims a free one, by linear probing that runs on from one PE's slots into the next's.
static Slot* slot_for(long kmer, int* pe) {
    const long all_slots = slots_per_pe * shmem_n_pes();
    for (long index = (long)(scramble(kmer) % all_slots);; index = (index + 1) % all_slots) {
        Slot* slot = &slots[index % slots_per_pe];
        *pe = (int)(index / slots_per_pe);
        const long key = shmem_long_atomic_compare_swap(&slot->key, 0, kmer + 1, *pe);
        if (key == 0 || key == kmer + 1)
            return slot;
    }
}

static void count_own_share(void) {
    for (long position = shmem_my_pe(); position < kmer_count; position += shmem_n_pes()) {
        int pe = 0;
        Slot* slot = slot_for(kmer_at(position), &pe);
        shmem_long_atomic_inc(&slot->count, pe);
    }
}

static void add_up_at_first_pe(void) {
    long own_distinct = 0;
    long own_total = 0;
    for (long index = 0; index < slots_per_pe; ++index) {
        own_distinct += slots[index].key != 0;
        own_total += slots[index].count;
    }
    shmem_long_atomic_add(&distinct, own_distinct, 0);
    shmem_long_atomic_add(&total, own_total, 0);
}

static void check_samples(void) {
    for (long sample = shmem_my_pe(); sample < samples; sample += shmem_n_pes()) {
        const long kmer = kmer_at(sample * (kmer_count / samples));
        long expected = 0;
        for (long position = 0; position < kmer_count; ++position)
            expected += kmer_at(position) == kmer;
        int pe = 0;
        const Slot* slot = slot_for(kmer, &pe);
        if (shmem_long_g(&slot->count, pe) != expected)
            shmem_long_atomic_inc(&mistakes, 0);
    }
}

int main(void) {
    shmem_init();
    slots_per_pe = 2 * kmer_count / shmem_n_pes() + 1;
    slots = shmem_calloc(slots_per_pe, sizeof *slots);
    if (!slots)
        shmem_global_exit(EXIT_FAILURE);

    count_own_share();
    shmem_barrier_all();
    add_up_at_first_pe();
    check_samples();
    shmem_barrier_all();

    const int is_right = shmem_my_pe() != 0 || (total == kmer_count && mistakes == 0);
    if (shmem_my_pe() == 0)
        printf("%ld k-mers, %ld distinct: %s\n", total, distinct, is_right ? "right" : "WRONG");
    shmem_free(slots);
    shmem_finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
