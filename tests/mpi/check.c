#include "check.h"

#include <complex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int context_rank = -1;
static const char* context_test = "main";

void set_failure_context(int rank, const char* test) {
    context_rank = rank;
    context_test = test;
}

static long own_rank(void) {
    const char* announced = getenv("OMPI_COMM_WORLD_RANK");
    if (context_rank >= 0)
        return context_rank;
    return announced ? strtol(announced, NULL, 10) : 0;
}

void fail_at(const char* file, int line, const char* format, ...) {
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: rank %ld failed in %s: %s\n", file, line, own_rank(), context_test, reason);
    fflush(NULL);
    // The launcher ends the other ranks. MPI_Abort would rely on the library that has just gone wrong.
    _Exit(EXIT_FAILURE);
}

void check_equal(const char* file, int line, const char* what, long double _Complex got, long double _Complex want) {
    if (got == want)
        return;
    if (cimagl(got) == 0 && cimagl(want) == 0)
        fail_at(file, line, "%s is %.20Lg, not %.20Lg", what, creall(got), creall(want));
    fail_at(file, line, "%s is %.20Lg%+.20Lgi, not %.20Lg%+.20Lgi", what, creall(got), cimagl(got), creall(want),
            cimagl(want));
}

void check_equal_text(const char* file, int line, const char* what, const char* got, const char* want) {
    if (strcmp(got, want) != 0)
        fail_at(file, line, "%s is \"%s\", not \"%s\"", what, got, want);
}
