// The harness of the tests that run on several ranks: see README.md.
#pragma once

#include "check.h"

#include <mpi.h>
#include <stdint.h>

/// Defines a test. Every rank runs a file's tests in the order written, with a barrier after each.
#define TEST(name)                                                                                                     \
    static void test_##name(void);                                                                                     \
    __attribute__((constructor)) static void register_##name(void) {                                                   \
        static Test entry = {#name, __LINE__, test_##name, 0};                                                         \
        register_test(&entry);                                                                                         \
    }                                                                                                                  \
    static void test_##name(void)

/// At file scope: starts MPI at this thread level, and fails if it is not provided.
#define THREAD_LEVEL(level) int wanted_thread_level = (level)

/// Errors on MPI_COMM_WORLD and MPI_COMM_SELF are returned during `call`, and stay fatal elsewhere, so other calls need
/// no check. Any other object needs MPI_ERRORS_RETURN of its own.
#define CHECK_ERROR_CLASS(call, error_class)                                                                           \
    (begin_expecting_error(), end_expecting_error(__FILE__, __LINE__, #call, call, error_class))

extern int world_rank;
extern int world_size;

/// Random numbers that are the same on every rank that draws as many. Each test starts a sequence of its own.
uint64_t random_bits(void);
/// From 0 to `bound` - 1.
int random_below(int bound);
/// From `low` to `high`, both included.
int random_between(int low, int high);

/// Runs the tests that the arguments name, or all. The harness's main calls it between MPI_Init and MPI_Finalize; a
/// file's own main may call it with or without them.
void run_tests(int argc, char** argv);

// The rest serves the macros.

typedef struct Test {
    const char* name;
    int line;
    void (*run)(void);
    struct Test* next;
} Test;

void register_test(Test* test);
void begin_expecting_error(void);
void end_expecting_error(const char* file, int line, const char* call, int code, int wanted_class);
