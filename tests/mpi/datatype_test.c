// ranks: 1
#include "harness.h"

#include <complex.h>
#include <limits.h>
#include <stddef.h>
#include <string.h>
#include <wchar.h>

#define INTS(...) ((int[]){__VA_ARGS__})
#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})
#define TYPES(...) ((MPI_Datatype[]){__VA_ARGS__})
#define LENGTH(array) ((int)(sizeof(array) / sizeof(array)[0]))

static void check_bounds(MPI_Datatype type, MPI_Count size, MPI_Aint lower_bound, MPI_Aint extent) {
    MPI_Count got_size = -1;
    MPI_Aint got_lower_bound = -1;
    MPI_Aint got_extent = -1;
    MPI_Type_size_x(type, &got_size);
    MPI_Type_get_extent(type, &got_lower_bound, &got_extent);
    CHECK_EQ(got_size, size);
    CHECK_EQ(got_lower_bound, lower_bound);
    CHECK_EQ(got_extent, extent);
}

static void check_ints(const int* got, int count, const int* want, int wanted_count) {
    CHECK_EQ(count, wanted_count);
    for (int i = 0; i < count; i++)
        CHECK_EQ(got[i], want[i]);
}

/// Checks which cells of an array of ints one element selects.
static void check_cells(MPI_Datatype type, const int* want, int count) {
    int cells[64];
    int packed[64];
    int position = 0;
    for (int i = 0; i < 64; i++)
        cells[i] = i - 16;
    MPI_Type_commit(&type);
    MPI_Pack(&cells[16], 1, type, packed, sizeof packed, &position, MPI_COMM_WORLD);
    check_ints(packed, position / (int)sizeof(int), want, count);
}
#define CHECK_CELLS(type, ...) check_cells(type, INTS(__VA_ARGS__), LENGTH(INTS(__VA_ARGS__)))

/// Checks what a type of ints decodes to, and frees it.
static void check_contents(MPI_Datatype type, int combiner, const int* want, int count, const MPI_Aint* addresses,
                           int address_count) {
    int got[4];
    int integers[32];
    MPI_Aint got_addresses[8];
    MPI_Datatype types[8];
    MPI_Type_get_envelope(type, &got[0], &got[1], &got[2], &got[3]);
    CHECK_EQ(got[1], address_count);
    CHECK_EQ(got[3], combiner);
    MPI_Type_get_contents(type, got[0], got[1], got[2], integers, got_addresses, types);
    check_ints(integers, got[0], want, count);
    for (int i = 0; i < address_count; i++)
        CHECK_EQ(got_addresses[i], addresses[i]);
    CHECK_EQ(types[0], MPI_INT);
    MPI_Type_free(&type);
    CHECK_EQ(type, MPI_DATATYPE_NULL);
}

static void check_name(MPI_Datatype type, const char* want) {
    char name[MPI_MAX_OBJECT_NAME];
    int length = -1;
    MPI_Type_get_name(type, name, &length);
    CHECK_STR_EQ(name, want);
    CHECK_EQ(length, strlen(want));
}

#define CHECK_NAMED(type, c_type) (check_bounds(type, sizeof(c_type), 0, sizeof(c_type)), check_name(type, #type))

TEST(the_extent_covers_the_padding_of_a_misaligned_part) {
    MPI_Datatype type;
    MPI_Aint lower_bound, extent;
    MPI_Type_create_hvector(2, 1, 17, MPI_DOUBLE_INT, &type);
    MPI_Type_get_extent(type, &lower_bound, &extent);
    CHECK_EQ(extent, 40);
    MPI_Type_free(&type);
}

TEST(predefined_types_have_their_sizes_and_names) {
    CHECK_NAMED(MPI_CHAR, char);
    CHECK_NAMED(MPI_WCHAR, wchar_t);
    CHECK_NAMED(MPI_UNSIGNED_SHORT, short);
    CHECK_NAMED(MPI_LONG, long);
    CHECK_NAMED(MPI_AINT, MPI_Aint);
    CHECK_NAMED(MPI_C_BOOL, _Bool);
    CHECK_NAMED(MPI_LONG_DOUBLE, long double);
    CHECK_NAMED(MPI_C_LONG_DOUBLE_COMPLEX, long double complex);
    CHECK_NAMED(MPI_DOUBLE_COMPLEX, double complex);
    CHECK_NAMED(MPI_COMPLEX8, float complex);
    CHECK_NAMED(MPI_2DOUBLE_PRECISION, double[2]);
    check_name(MPI_LONG_LONG, "MPI_LONG_LONG_INT");
    check_bounds(MPI_SHORT_INT, 6, 0, 8);
    check_bounds(MPI_DOUBLE_INT, 12, 0, 16);
    check_bounds(MPI_LONG_DOUBLE_INT, 20, 0, 32);
}

TEST(strided_constructors_select_their_cells_and_decode) {
    MPI_Datatype type;
    MPI_Type_contiguous(3, MPI_INT, &type);
    CHECK_CELLS(type, 0, 1, 2);
    check_contents(type, MPI_COMBINER_CONTIGUOUS, INTS(3), 1, NULL, 0);

    MPI_Type_vector(2, 2, -5, MPI_INT, &type);
    CHECK_CELLS(type, 0, 1, -5, -4);
    check_bounds(type, 16, -20, 28);
    check_contents(type, MPI_COMBINER_VECTOR, INTS(2, 2, -5), 3, NULL, 0);

    MPI_Type_create_hvector(2, 1, 12, MPI_INT, &type);
    CHECK_CELLS(type, 0, 3);
    check_contents(type, MPI_COMBINER_HVECTOR, INTS(2, 1), 2, AINTS(12), 1);

    MPI_Type_create_resized(MPI_INT, -4, 20, &type);
    check_bounds(type, 4, -4, 20);
    check_contents(type, MPI_COMBINER_RESIZED, NULL, 0, AINTS(-4, 20), 2);

    MPI_Type_dup(MPI_INT, &type);
    check_name(type, "");
    check_contents(type, MPI_COMBINER_DUP, NULL, 0, NULL, 0);
}

TEST(indexed_constructors_select_their_cells_and_decode) {
    MPI_Datatype type;
    MPI_Type_indexed(3, INTS(2, 0, 1), INTS(4, 30, 1), MPI_INT, &type);
    CHECK_CELLS(type, 4, 5, 1);
    check_bounds(type, 12, 4, 20);
    check_contents(type, MPI_COMBINER_INDEXED, INTS(3, 2, 0, 1, 4, 30, 1), 7, NULL, 0);

    MPI_Type_create_hindexed(2, INTS(1, 2), AINTS(8, -8), MPI_INT, &type);
    CHECK_CELLS(type, 2, -2, -1);
    check_contents(type, MPI_COMBINER_HINDEXED, INTS(2, 1, 2), 3, AINTS(8, -8), 2);

    MPI_Type_create_indexed_block(2, 2, INTS(7, 3), MPI_INT, &type);
    CHECK_CELLS(type, 7, 8, 3, 4);
    check_contents(type, MPI_COMBINER_INDEXED_BLOCK, INTS(2, 2, 7, 3), 4, NULL, 0);

    MPI_Type_create_hindexed_block(2, 1, AINTS(4, 16), MPI_INT, &type);
    CHECK_CELLS(type, 1, 4);
    check_contents(type, MPI_COMBINER_HINDEXED_BLOCK, INTS(2, 1), 2, AINTS(4, 16), 2);

    MPI_Type_create_struct(2, INTS(1, 1), AINTS(20, 0), TYPES(MPI_INT, MPI_DOUBLE), &type);
    CHECK_CELLS(type, 5, 0, 1);
    check_contents(type, MPI_COMBINER_STRUCT, INTS(2, 1, 1), 3, AINTS(20, 0), 2);

    MPI_Type_create_struct(0, NULL, NULL, NULL, &type);
    check_bounds(type, 0, 0, 0);
    MPI_Type_free(&type);
}

TEST(array_constructors_select_their_cells_and_decode) {
    MPI_Datatype type;
    MPI_Type_create_subarray(2, INTS(3, 4), INTS(2, 1), INTS(1, 2), MPI_ORDER_FORTRAN, MPI_INT, &type);
    CHECK_CELLS(type, 7, 8);
    check_bounds(type, 8, 0, 48);
    check_contents(type, MPI_COMBINER_SUBARRAY, INTS(2, 3, 4, 2, 1, 1, 2, MPI_ORDER_FORTRAN), 8, NULL, 0);

    const int call[] = {4, 3, 2, 3,          7, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_DFLT_DARG,
                        2, 2, 2, MPI_ORDER_C};
    MPI_Type_create_darray(4, 3, 2, &call[3], &call[5], &call[7], &call[9], MPI_ORDER_C, MPI_INT, &type);
    CHECK_CELLS(type, 16, 17, 20);
    check_contents(type, MPI_COMBINER_DARRAY, call, LENGTH(call), NULL, 0);
}

TEST(a_type_outlives_the_handles_of_its_parts) {
    MPI_Datatype part;
    MPI_Datatype whole;
    int count = 0;
    MPI_Type_vector(2, 1, 2, MPI_INT, &part);
    MPI_Type_contiguous(2, part, &whole);
    MPI_Type_free(&part);
    CHECK_CELLS(whole, 0, 2, 3, 5);
    for (int round = 0; round < 2; round++) {
        MPI_Type_get_contents(whole, 1, 0, 1, &count, NULL, &part);
        check_contents(part, MPI_COMBINER_VECTOR, INTS(2, 1, 2), 3, NULL, 0);
    }
    MPI_Type_free(&whole);
}

TEST(types_nest_to_any_depth) {
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    for (int level = 0; level < 50000; level++) {
        MPI_Datatype part = type;
        MPI_Type_contiguous(1, part, &type);
        MPI_Type_free(&part);
    }
    CHECK_CELLS(type, 0);
    MPI_Type_free(&type);
}

TEST(a_long_name_is_cut) {
    char name[2 * MPI_MAX_OBJECT_NAME] = "";
    MPI_Datatype type;
    memset(name, 'n', sizeof name - 1);
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_set_name(type, name);
    name[MPI_MAX_OBJECT_NAME - 1] = 0;
    check_name(type, name);
    MPI_Type_free(&type);
}

TEST(sizes_beyond_an_int_are_undefined_in_an_int) {
    MPI_Datatype type;
    MPI_Status status;
    MPI_Count elements = 0;
    int small = 0;
    MPI_Type_vector(INT_MAX, 2, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    check_bounds(type, 8LL * INT_MAX, 0, 12LL * INT_MAX - 4);
    MPI_Type_size(type, &small);
    CHECK_EQ(small, MPI_UNDEFINED);
    MPI_Status_set_elements_x(&status, type, 4LL * INT_MAX);
    MPI_Get_count(&status, type, &small);
    CHECK_EQ(small, 2);
    MPI_Get_elements(&status, type, &small);
    CHECK_EQ(small, MPI_UNDEFINED);
    MPI_Get_elements_x(&status, type, &elements);
    CHECK_EQ(elements, 4LL * INT_MAX);
    MPI_Pack_size(1, type, MPI_COMM_WORLD, &small);
    CHECK_EQ(small, MPI_UNDEFINED);
    MPI_Type_free(&type);
}

TEST(a_status_counts_the_basic_elements_of_a_partial_element) {
    MPI_Datatype empty;
    MPI_Status status;
    int count = 0;
    MPI_Status_set_elements(&status, MPI_DOUBLE_INT, 3);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQ(count, 20);
    MPI_Get_count(&status, MPI_DOUBLE_INT, &count);
    CHECK_EQ(count, MPI_UNDEFINED);
    MPI_Get_elements(&status, MPI_DOUBLE_INT, &count);
    CHECK_EQ(count, 3);
    MPI_Get_elements(&status, MPI_DOUBLE, &count);
    CHECK_EQ(count, MPI_UNDEFINED);

    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Get_count(&status, empty, &count);
    CHECK_EQ(count, MPI_UNDEFINED);
    MPI_Status_set_elements(&status, MPI_INT, 0);
    MPI_Get_count(&status, empty, &count);
    CHECK_EQ(count, 0);
    MPI_Type_free(&empty);
}

TEST(absolute_addresses_pack_from_the_bottom) {
    static int number = 7;
    double real = 2.5;
    MPI_Aint addresses[2];
    MPI_Datatype type;
    char packed[12];
    int position = 0;
    MPI_Get_address(&number, &addresses[0]);
    MPI_Get_address(&real, &addresses[1]);
    CHECK_EQ(MPI_Aint_add(addresses[0], MPI_Aint_diff(addresses[1], addresses[0])), addresses[1]);
    MPI_Type_create_struct(2, INTS(1, 1), addresses, TYPES(MPI_INT, MPI_DOUBLE), &type);
    MPI_Type_commit(&type);
    MPI_Pack(MPI_BOTTOM, 1, type, packed, sizeof packed, &position, MPI_COMM_SELF);
    MPI_Type_free(&type);

    int got_number = 0;
    double got_real = 0;
    position = 0;
    MPI_Unpack(packed, sizeof packed, &position, &got_number, 1, MPI_INT, MPI_COMM_SELF);
    MPI_Unpack(packed, sizeof packed, &position, &got_real, 1, MPI_DOUBLE, MPI_COMM_SELF);
    CHECK(got_number == 7 && got_real == 2.5 && position == 12);
}

TEST(packing_beyond_the_buffer_changes_nothing) {
    int values[2] = {1, 2};
    char packed[10] = "";
    int position = 4;
    CHECK_ERROR_CLASS(MPI_Pack(values, 2, MPI_INT, packed, 10, &position, MPI_COMM_WORLD), MPI_ERR_TRUNCATE);
    CHECK_ERROR_CLASS(MPI_Unpack(packed, 10, &position, values, 2, MPI_INT, MPI_COMM_WORLD), MPI_ERR_TRUNCATE);
    CHECK(position == 4 && packed[4] == 0 && values[0] == 1);
    position = -1;
    CHECK_ERROR_CLASS(MPI_Pack(values, 1, MPI_INT, packed, 10, &position, MPI_COMM_WORLD), MPI_ERR_ARG);
}

TEST(external32_is_big_endian_with_short_longs) {
    long values[2] = {-2, 258};
    long back[2] = {0, 0};
    unsigned char packed[9] = "";
    MPI_Aint size = 0;
    MPI_Aint position = 1;
    MPI_Pack_external_size("external32", 2, MPI_LONG, &size);
    CHECK_EQ(size, 8);
    MPI_Pack_external("external32", values, 2, MPI_LONG, packed, sizeof packed, &position);
    CHECK(position == 9 && memcmp(packed, "\0\xff\xff\xff\xfe\0\0\1\2", 9) == 0);
    position = 1;
    MPI_Unpack_external("external32", packed, sizeof packed, &position, back, 2, MPI_LONG);
    CHECK(position == 9 && back[0] == -2 && back[1] == 258);
    CHECK_ERROR_CLASS(MPI_Pack_external_size("ebcdic", 1, MPI_INT, &size), MPI_ERR_UNSUPPORTED_DATAREP);
}

TEST(fortran_kinds_are_predefined_types) {
    MPI_Datatype type;
    MPI_Datatype again;
    int numbers[2];
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
    CHECK_EQ(again, type);
    check_bounds(type, 8, 0, 8);
    MPI_Type_get_contents(type, 2, 0, 0, numbers, NULL, NULL);
    check_ints(numbers, 2, INTS(10, MPI_UNDEFINED), 2);
    CHECK_ERROR_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    MPI_Type_create_f90_complex(MPI_UNDEFINED, 30, &type);
    check_bounds(type, 8, 0, 8);
    MPI_Type_create_f90_integer(5, &type);
    check_bounds(type, 4, 0, 4);
    CHECK_ERROR_CLASS(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Type_create_f90_real(MPI_UNDEFINED, MPI_UNDEFINED, &type), MPI_ERR_ARG);

    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
    CHECK_EQ(type, MPI_REAL8);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 8, &type);
    CHECK_EQ(type, MPI_COMPLEX8);
    CHECK_ERROR_CLASS(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 3, &type), MPI_ERR_ARG);
}

TEST(bad_arguments_are_refused) {
    MPI_Datatype type = MPI_INT;
    int cells[4] = {0};
    int position = 0;
    CHECK_ERROR_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_ERROR_CLASS(MPI_Type_get_contents(MPI_INT, 0, 0, 0, NULL, NULL, NULL), MPI_ERR_TYPE);
    CHECK_ERROR_CLASS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
    CHECK_ERROR_CLASS(MPI_Type_contiguous(1, MPI_INT, NULL), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Type_size(MPI_INT, NULL), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Type_vector(1, -1, 1, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Type_indexed(1, NULL, INTS(0), MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Type_create_hvector(3, 1, LONG_MAX, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_Type_create_subarray(1, INTS(2), INTS(2), INTS(1), MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Type_create_subarray(1, INTS(2), INTS(2), INTS(0), -7, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_EQ(type, MPI_INT);

    MPI_Type_vector(1, 1, 1, MPI_INT, &type);
    CHECK_ERROR_CLASS(MPI_Pack(cells, 1, type, &cells[2], 8, &position, MPI_COMM_WORLD), MPI_ERR_TYPE);
    CHECK_ERROR_CLASS(MPI_Type_get_contents(type, 2, 0, 1, cells, NULL, TYPES(MPI_INT)), MPI_ERR_ARG);
    MPI_Type_free(&type);
}

#if MPI_VERSION >= 4
/// Checks what a type of ints from a large-count constructor decodes to, and frees it.
static void check_large_contents(MPI_Datatype type, const int* want, int count, const MPI_Count* large,
                                 int large_count) {
    MPI_Count got[4];
    MPI_Count got_large[8];
    int integers[16];
    MPI_Datatype part;
    CHECK_ERROR_CLASS(MPI_Type_get_envelope(type, integers, integers, integers, integers), MPI_ERR_TYPE);
    MPI_Type_get_envelope_c(type, &got[0], &got[1], &got[2], &got[3], integers);
    CHECK(got[1] == 0 && got[2] == large_count && got[3] == 1);
    MPI_Type_get_contents_c(type, got[0], 0, got[2], 1, integers, NULL, got_large, &part);
    check_ints(integers, (int)got[0], want, count);
    CHECK(memcmp(got_large, large, large_count * sizeof *large) == 0);
    MPI_Type_free(&type);
}

TEST(large_constructors_decode_to_large_counts) {
    const MPI_Count big = 1LL << 33;
    MPI_Datatype type;
    MPI_Type_contiguous_c(big, MPI_INT, &type);
    check_bounds(type, 4 * big, 0, 4 * big);
    check_large_contents(type, NULL, 0, COUNTS(big), 1);
    MPI_Type_create_hvector_c(2, 3, big, MPI_INT, &type);
    check_large_contents(type, NULL, 0, COUNTS(2, 3, big), 3);
    MPI_Type_create_struct_c(1, COUNTS(2), COUNTS(big), TYPES(MPI_INT), &type);
    check_large_contents(type, NULL, 0, COUNTS(1, 2, big), 3);
    MPI_Type_create_resized_c(MPI_INT, 0, big, &type);
    check_large_contents(type, NULL, 0, COUNTS(0, big), 2);
    MPI_Type_create_subarray_c(1, COUNTS(big), COUNTS(2), COUNTS(1), MPI_ORDER_C, MPI_INT, &type);
    check_large_contents(type, INTS(1, MPI_ORDER_C), 2, COUNTS(big, 2, 1), 3);
    MPI_Type_create_darray_c(2, 1, 1, COUNTS(big), INTS(MPI_DISTRIBUTE_CYCLIC), INTS(4), INTS(2), MPI_ORDER_C, MPI_INT,
                             &type);
    check_bounds(type, 2 * big, 0, 4 * big);
    check_large_contents(type, INTS(2, 1, 1, MPI_DISTRIBUTE_CYCLIC, 4, 2, MPI_ORDER_C), 7, COUNTS(big), 1);
}
#endif

#if MPI_VERSION >= 5
TEST(a_value_and_an_index_name_their_pair_type) {
    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
    CHECK_EQ(pair, MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_INTEGER, MPI_INTEGER, &pair);
    CHECK_EQ(pair, MPI_2INTEGER);
    MPI_Type_get_value_index(MPI_INT, MPI_FLOAT, &pair);
    CHECK_EQ(pair, MPI_DATATYPE_NULL);
}

TEST(the_removed_calls_and_markers_work) {
    MPI_Datatype marked;
    MPI_Datatype type;
    MPI_Aint bounds[3];
    MPI_Type_struct(3, INTS(1, 1, 1), AINTS(-3, 0, 6), TYPES(MPI_LB, MPI_INT, MPI_UB), &marked);
    MPI_Type_hvector(2, 1, 9, marked, &type);
    MPI_Type_lb(type, &bounds[0]);
    MPI_Type_ub(type, &bounds[1]);
    MPI_Type_extent(type, &bounds[2]);
    CHECK(bounds[0] == -3 && bounds[1] == 15 && bounds[2] == 18);
    MPI_Type_get_true_extent(type, &bounds[0], &bounds[1]);
    CHECK(bounds[0] == 0 && bounds[1] == 13);
    MPI_Type_free(&type);
    MPI_Type_free(&marked);
    MPI_Type_hindexed(1, INTS(2), AINTS(4), MPI_INT, &type);
    CHECK_CELLS(type, 1, 2);
    MPI_Type_free(&type);
    MPI_Address(bounds, &bounds[0]);
    CHECK_EQ(bounds[0], bounds);
}
#endif
