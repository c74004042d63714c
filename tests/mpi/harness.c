#include "harness.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { no_thread_level = -1 };

int world_rank = -1;
int world_size;
__attribute__((weak)) int wanted_thread_level = no_thread_level;

static Test* first_test;
static uint64_t random_state;
static MPI_Errhandler saved_world_handler;
static MPI_Errhandler saved_self_handler;

/// A program built for a peer would pass just as well on that peer, and prove nothing.
__attribute__((constructor)) static void require_tutti(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    if (!strstr(version, "Tutti") && !getenv("TEST_ON_PEER"))
        FAIL("the library is not Tutti but %.*s", (int)strcspn(version, "\n"), version);
}

/// SplitMix64.
uint64_t random_bits(void) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

int random_below(int bound) {
    CHECK(bound > 0);
    return (int)(random_bits() % (uint64_t)bound);
}

int random_between(int low, int high) {
    return low + random_below(high - low + 1);
}

/// The name decides the sequence, so that a test draws the same numbers when it is run alone.
static void seed_from(const char* name) {
    const char* seed = getenv("TEST_SEED");
    random_state = seed ? strtoull(seed, NULL, 10) : 0;
    for (; *name; name++)
        random_state = random_bits() + (unsigned char)*name;
}

static MPI_Errhandler return_errors_on(MPI_Comm comm) {
    MPI_Errhandler previous;
    MPI_Comm_get_errhandler(comm, &previous);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return previous;
}

static void restore_handler(MPI_Comm comm, MPI_Errhandler handler) {
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
}

static bool world_exists(void) {
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

void begin_expecting_error(void) {
    if (!world_exists())
        return;
    saved_world_handler = return_errors_on(MPI_COMM_WORLD);
    saved_self_handler = return_errors_on(MPI_COMM_SELF);
}

void end_expecting_error(const char* file, int line, const char* call, int code, int wanted_class) {
    if (world_exists()) {
        restore_handler(MPI_COMM_WORLD, saved_world_handler);
        restore_handler(MPI_COMM_SELF, saved_self_handler);
    }
    int error_class = MPI_SUCCESS;
    MPI_Error_class(code, &error_class);
    if (error_class == wanted_class)
        return;
    char got[MPI_MAX_ERROR_STRING];
    char wanted[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, got, &length);
    MPI_Error_string(wanted_class, wanted, &length);
    fail_at(file, line, "%s gave class %d (%s), not %d (%s)", call, error_class, got, wanted_class, wanted);
}

void register_test(Test* test) {
    // Constructors run in no promised order.
    Test** place = &first_test;
    while (*place && (*place)->line < test->line)
        place = &(*place)->next;
    test->next = *place;
    *place = test;
}

static const Test* test_named(const char* name) {
    for (const Test* test = first_test; test; test = test->next)
        if (strcmp(test->name, name) == 0)
            return test;
    FAIL("there is no test named %s", name);
}

static void run_test(const Test* test) {
    set_failure_context(world_rank, test->name);
    seed_from(test->name);
    // Said beforehand, so that the last line of a run that hangs names the test.
    if (world_rank <= 0) {
        printf("%s\n", test->name);
        fflush(stdout);
    }
    test->run();
    if (world_exists())
        MPI_Barrier(MPI_COMM_WORLD);
    set_failure_context(world_rank, "main");
}

void run_tests(int argc, char** argv) {
    if (world_exists()) {
        MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
        MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    }
    for (int i = 1; i < argc; i++)
        run_test(test_named(argv[i]));
    if (argc <= 1)
        for (const Test* test = first_test; test; test = test->next)
            run_test(test);
}

__attribute__((weak)) int main(int argc, char** argv) {
    if (wanted_thread_level == no_thread_level) {
        MPI_Init(&argc, &argv);
    } else {
        int provided = MPI_THREAD_SINGLE;
        MPI_Init_thread(&argc, &argv, wanted_thread_level, &provided);
        CHECK(provided >= wanted_thread_level);
    }
    run_tests(argc, argv);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
