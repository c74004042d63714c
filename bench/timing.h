// How the benchmarks turn batches of steps into a figure.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { sample_count = 5 };

/// A batch is lengthened until it lasts this many seconds.
static const double shortest_batch = 0.015;

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static inline int ascending(const void* left, const void* right) {
    const double a = *(const double*)left, b = *(const double*)right;
    return (a > b) - (a < b);
}

static inline double median(double samples[sample_count]) {
    qsort(samples, sample_count, sizeof *samples, ascending);
    return samples[sample_count / 2];
}

/// Prints the line that compare.py reads: the case, and its microseconds.
static inline void print_figure(const char* name, double seconds) {
    printf("%s %.5g\n", name, 1e6 * seconds);
    fflush(stdout);
}

/// A fixed amount of arithmetic, about a millisecond's worth. Time that a library takes from it makes it last longer.
static inline void compute(void) {
    static volatile double carried = 1;
    double value = carried;
    for (int i = 0; i < 400000; i++)
        value = value * 0.999 + 0.5;
    carried = value;
}
