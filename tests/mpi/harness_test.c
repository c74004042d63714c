// ranks: 1 3
// The other tests mean nothing if a check cannot fail, or if ranks draw different numbers.
#include "harness.h"

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/// Runs `body` in a child process, which must fail with `reason` in its message.
static void check_fails(void (*body)(void), const char* reason) {
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        body();
        _Exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    int status = 0;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
    char message[1024] = "";
    CHECK(read(ends[0], message, sizeof message - 1) > 0);
    close(ends[0]);
    char culprit[64];
    snprintf(culprit, sizeof culprit, "rank %d failed in failures_say_where_and_why: ", world_rank);
    CHECK(strstr(message, "harness_test.c:") && strstr(message, culprit) && strstr(message, reason));
}

static void false_condition(void) {
    CHECK(world_size < 0);
}

static void integers_beyond_a_double(void) {
    CHECK_EQ(INT64_MAX, INT64_MAX - 1);
}

static void fractions(void) {
    CHECK_EQ(1.5, 1);
}

static void imaginary_parts(void) {
    CHECK_EQ(1.0 + 2.0 * I, 1.0);
}

static void wrong_class(void) {
    CHECK_ERROR_CLASS(MPI_ERR_TAG, MPI_ERR_RANK);
}

TEST(failures_say_where_and_why) {
    check_fails(false_condition, "world_size < 0 is false");
    check_fails(integers_beyond_a_double, "is 9223372036854775807, not 9223372036854775806");
    check_fails(fractions, "is 1.5, not 1");
    check_fails(imaginary_parts, "is 1+2i, not 1+0i");
    check_fails(wrong_class, "MPI_ERR_TAG gave class");
}

TEST(ranks_draw_the_same_numbers) {
    uint64_t mine = random_bits();
    uint64_t first = mine;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    CHECK_EQ(mine, first);
    CHECK(random_bits() != mine);
}

TEST(errors_are_fatal_again_after_an_expected_one) {
    CHECK_ERROR_CLASS(MPI_Send(NULL, 0, MPI_INT, world_size, 0, MPI_COMM_WORLD), MPI_ERR_RANK);
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK_EQ(handler, MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}
