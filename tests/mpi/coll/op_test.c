// ranks: 1
#include "harness.h"

#include <complex.h>
#include <limits.h>
#include <stddef.h>

#define CHECK_REDUCES(c_type, type, op, left, right, want)                                                             \
    do {                                                                                                               \
        c_type in = left;                                                                                              \
        c_type in_out = right;                                                                                         \
        MPI_Reduce_local(&in, &in_out, 1, type, op);                                                                   \
        CHECK_EQ(in_out, want);                                                                                        \
    } while (0)

TEST(each_handle_names_its_operation) {
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LXOR};
    const int results[] = {18, 72, 6, 12, 4, 14, 10, 1, 0};
    for (int i = 0; i < 9; i++)
        CHECK_REDUCES(int, MPI_INT, ops[i], 12, 6, results[i]);
    CHECK_REDUCES(int, MPI_INT, MPI_LOR, 12, 0, 1);
    CHECK_REDUCES(int, MPI_INT, MPI_LAND, 12, 0, 0);
}

#ifdef MPIX_BFLOAT16
TEST(the_two_floats_of_16_bits_differ) {
    CHECK_REDUCES(unsigned short, MPIX_C_FLOAT16, MPI_SUM, 0x3c00, 0x4000, 0x4200); // 1 + 2
    CHECK_REDUCES(unsigned short, MPIX_BFLOAT16, MPI_SUM, 0x3f80, 0x4000, 0x4040);
    CHECK_REDUCES(unsigned short, MPIX_BFLOAT16, MPI_PROD, 0xc000, 0x4040, 0xc0c0); // -2 * 3
    CHECK_REDUCES(unsigned short, MPIX_BFLOAT16, MPI_MIN, 0xc000, 0x3f80, 0xc000);
    CHECK_REDUCES(unsigned short, MPIX_BFLOAT16, MPI_SUM, 0x4380, 0x3f80, 0x4380); // 256 + 1 ties to even
    CHECK_REDUCES(unsigned short, MPIX_BFLOAT16, MPI_SUM, 0x4381, 0x3f80, 0x4382); // 258 + 1 likewise
}
#endif

TEST(each_type_reduces_as_its_language_does) {
    CHECK_REDUCES(char, MPI_CHAR, MPI_SUM, 3, 4, 7);
    CHECK_REDUCES(signed char, MPI_SIGNED_CHAR, MPI_MIN, -1, 1, -1);
    CHECK_REDUCES(unsigned char, MPI_UNSIGNED_CHAR, MPI_MIN, 200, 1, 1);
    CHECK_REDUCES(unsigned short, MPI_UNSIGNED_SHORT, MPI_MIN, USHRT_MAX, 1, 1);
    CHECK_REDUCES(unsigned, MPI_UNSIGNED, MPI_MIN, UINT_MAX, 1, 1);
    CHECK_REDUCES(unsigned long, MPI_UNSIGNED_LONG, MPI_MIN, ULONG_MAX, 1, 1);
    CHECK_REDUCES(uint64_t, MPI_UINT64_T, MPI_MIN, UINT64_MAX, 1, 1);
    CHECK_REDUCES(MPI_Offset, MPI_OFFSET, MPI_MIN, -1, 1, -1);
    CHECK_REDUCES(_Bool, MPI_C_BOOL, MPI_LXOR, 1, 0, 1);
    CHECK_REDUCES(int, MPI_LOGICAL, MPI_LAND, 1, 1, 1);
    CHECK_REDUCES(float, MPI_REAL, MPI_SUM, 0.5F, 2, 2.5);
    CHECK_REDUCES(long double, MPI_LONG_DOUBLE, MPI_PROD, 0.5, 3, 1.5);
    CHECK_REDUCES(float complex, MPI_COMPLEX, MPI_PROD, 1 + 2 * I, 3 * I, -6 + 3 * I);
    CHECK_REDUCES(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_SUM, 1 + 2 * I, 3 * I, 1 + 5 * I);
}

TEST(pairs_reduce_with_their_locations) {
    struct {
        double value;
        int location;
    } in[2] = {{1, 7}, {2, 3}}, in_out[2] = {{4, 0}, {2, 5}};
    MPI_Reduce_local(in, in_out, 2, MPI_DOUBLE_INT, MPI_MINLOC);
    CHECK(in_out[0].value == 1 && in_out[0].location == 7 && in_out[1].location == 3);
    in[0].value = 9;
    MPI_Reduce_local(in, in_out, 1, MPI_DOUBLE_INT, MPI_MAXLOC);
    CHECK_EQ(in_out[0].value, 9);
}

static MPI_Datatype seen_type;

static void subtract_ends(void* in, void* in_out, int* count, MPI_Datatype* type) {
    seen_type = *type;
    for (int cell = 0; cell < 3 * *count; cell++)
        if (cell % 3 != 1)
            ((int*)in_out)[cell] = ((int*)in)[cell] - ((int*)in_out)[cell];
}

TEST(a_derived_type_takes_a_predefined_or_a_users_operation) {
    int in[6] = {10, 20, 30, 40, 50, 60};
    int in_out[6] = {1, 2, 3, 4, 5, 6};
    int commutes = -1;
    MPI_Datatype ends;
    MPI_Op subtract;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Op_create(subtract_ends, 0, &subtract);
    MPI_Reduce_local(in, in_out, 2, ends, subtract);
    CHECK(seen_type == ends && in_out[0] == 9 && in_out[5] == 54);
    MPI_Reduce_local(in, in_out, 2, ends, MPI_SUM);
    CHECK(in_out[0] == 19 && in_out[4] == 5 && in_out[5] == 114);

    MPI_Op_commutative(subtract, &commutes);
    CHECK_EQ(commutes, 0);
    MPI_Op_commutative(MPI_SUM, &commutes);
    CHECK_EQ(commutes, 1);
    MPI_Op_free(&subtract);
    CHECK_EQ(subtract, MPI_OP_NULL);
    MPI_Type_free(&ends);
}

TEST(bad_operations_are_refused) {
    double in = 1;
    double in_out = 2;
    MPI_Op op = MPI_SUM;
    CHECK_ERROR_CLASS(MPI_Reduce_local(&in, &in_out, 1, MPI_DOUBLE, MPI_BAND), MPI_ERR_OP);
#ifndef OPEN_MPI
    CHECK_ERROR_CLASS(MPI_Reduce_local(&in, &in_out, 1, MPI_BYTE, MPI_MAX), MPI_ERR_OP);
#endif
    CHECK_ERROR_CLASS(MPI_Reduce_local(&in, &in_out, 1, MPI_DOUBLE, MPI_OP_NULL), MPI_ERR_OP);
    CHECK_ERROR_CLASS(MPI_Reduce_local(&in, &in_out, 1, MPI_DOUBLE, MPI_REPLACE), MPI_ERR_OP);
    CHECK_ERROR_CLASS(MPI_Reduce_local(&in, &in_out, -1, MPI_DOUBLE, MPI_SUM), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_Reduce_local(MPI_IN_PLACE, &in_out, 1, MPI_DOUBLE, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Reduce_local(&in_out, &in_out, 1, MPI_DOUBLE, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_ERROR_CLASS(MPI_Op_free(&op), MPI_ERR_OP);
    CHECK_ERROR_CLASS(MPI_Op_create(NULL, 1, &op), MPI_ERR_ARG);
    CHECK_EQ(in_out, 2);
}

#if MPI_VERSION >= 4
static MPI_Count seen_count;
static int calls;

static void count_in_ints(void* in, void* in_out, int* count, MPI_Datatype* type) {
    CHECK(in != in_out && *type == seen_type && *count > 0);
    seen_count += *count;
    calls++;
}

static void count_at_once(void* in, void* in_out, MPI_Count* count, MPI_Datatype* type) {
    CHECK(in != in_out && *type == seen_type);
    seen_count += *count;
    calls++;
}

TEST(a_count_beyond_an_int_is_split_for_a_function_that_takes_an_int) {
    const MPI_Count count = 2LL * INT_MAX + 5;
    char cells[2] = "";
    MPI_Op ops[2];
    // With an extent of zero, any number of elements fits in one cell.
    MPI_Type_create_resized(MPI_CHAR, 0, 0, &seen_type);
    MPI_Type_commit(&seen_type);
    MPI_Op_create(count_in_ints, 1, &ops[0]);
    MPI_Op_create_c(count_at_once, 1, &ops[1]);
    for (int i = 0; i < 2; i++) {
        seen_count = calls = 0;
        MPI_Reduce_local_c(&cells[0], &cells[1], count, seen_type, ops[i]);
        CHECK_EQ(seen_count, count);
        CHECK_EQ(calls, i == 0 ? 3 : 1);
        MPI_Op_free(&ops[i]);
    }
    MPI_Type_free(&seen_type);
}
#endif
