// Checks for programs that run on several ranks. A failed one says where and why, and ends the job.
#pragma once

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))

/// Compares integers, real or complex numbers, pointers or handles.
#define CHECK_EQ(got, want) check_equal(__FILE__, __LINE__, #got, AS_NUMBER(got), AS_NUMBER(want))

#define CHECK_STR_EQ(got, want) check_equal_text(__FILE__, __LINE__, #got, got, want)

/// Takes what printf takes.
#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

/// Says whom and what later failures are about. Until then they give the rank that the launcher announced.
void set_failure_context(int rank, const char* test);

// The rest serves the macros.

// clang-format off
#define AS_NUMBER(x)                                                                                                   \
    _Generic((x), float: (x), double: (x), long double: (x),                                                           \
             float _Complex: (x), double _Complex: (x), long double _Complex: (x), default: (long long)(x))
// clang-format on

_Noreturn __attribute__((format(printf, 3, 4))) void fail_at(const char* file, int line, const char* format, ...);
void check_equal(const char* file, int line, const char* what, long double _Complex got, long double _Complex want);
void check_equal_text(const char* file, int line, const char* what, const char* got, const char* want);
