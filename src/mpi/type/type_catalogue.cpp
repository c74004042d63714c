#include "mpi/type/type_catalogue.hpp"

#include "mpi/check/pattern.hpp"

#include <algorithm>
#include <map>

namespace tutti::mpi {
namespace {

using datatype::Element;
using datatype::element_of;
using enum PredefinedType;
using enum datatype::Element;

struct Entry {
    PredefinedType type;
    Element element;
    /// Not a pointer, which the loader would have to relocate.
    char name[28];
};

constexpr Entry entries[] = {
    {mpi_aint, int64, "MPI_AINT"},
    {mpi_count, int64, "MPI_COUNT"},
    {mpi_offset, int64, "MPI_OFFSET"},
    {mpi_packed, byte, "MPI_PACKED"},
    {mpi_short, int16, "MPI_SHORT"},
    {mpi_int, int32, "MPI_INT"},
    {mpi_long, c_long, "MPI_LONG"},
    {mpi_long_long, int64, "MPI_LONG_LONG_INT"},
    {mpi_unsigned_short, uint16, "MPI_UNSIGNED_SHORT"},
    {mpi_unsigned, uint32, "MPI_UNSIGNED"},
    {mpi_unsigned_long, c_unsigned_long, "MPI_UNSIGNED_LONG"},
    {mpi_unsigned_long_long, uint64, "MPI_UNSIGNED_LONG_LONG"},
    {mpi_float, float32, "MPI_FLOAT"},
    {mpi_c_float_complex, complex_float32, "MPI_C_COMPLEX"},
    {mpi_cxx_float_complex, complex_float32, "MPI_CXX_FLOAT_COMPLEX"},
    {mpi_double, float64, "MPI_DOUBLE"},
    {mpi_c_double_complex, complex_float64, "MPI_C_DOUBLE_COMPLEX"},
    {mpi_cxx_double_complex, complex_float64, "MPI_CXX_DOUBLE_COMPLEX"},
    {mpi_logical, logical32, "MPI_LOGICAL"},
    {mpi_integer, int32, "MPI_INTEGER"},
    {mpi_real, float32, "MPI_REAL"},
    {mpi_complex, complex_float32, "MPI_COMPLEX"},
    {mpi_double_precision, float64, "MPI_DOUBLE_PRECISION"},
    {mpi_double_complex, complex_float64, "MPI_DOUBLE_COMPLEX"},
    {mpi_character, element_of<char>(), "MPI_CHARACTER"},
    {mpi_long_double, long_double, "MPI_LONG_DOUBLE"},
    {mpi_c_long_double_complex, complex_long_double, "MPI_C_LONG_DOUBLE_COMPLEX"},
    {mpi_cxx_long_double_complex, complex_long_double, "MPI_CXX_LONG_DOUBLE_COMPLEX"},
    {mpi_float_int, float_int, "MPI_FLOAT_INT"},
    {mpi_double_int, double_int, "MPI_DOUBLE_INT"},
    {mpi_long_int, long_int, "MPI_LONG_INT"},
    {mpi_2int, int_int, "MPI_2INT"},
    {mpi_short_int, short_int, "MPI_SHORT_INT"},
    {mpi_long_double_int, long_double_int, "MPI_LONG_DOUBLE_INT"},
    {mpi_2real, float_float, "MPI_2REAL"},
    {mpi_2double_precision, double_double, "MPI_2DOUBLE_PRECISION"},
    {mpi_2integer, int_int, "MPI_2INTEGER"},
    {mpi_c_bool, logical8, "MPI_C_BOOL"},
    {mpi_cxx_bool, logical8, "MPI_CXX_BOOL"},
    {mpi_wchar, wide_character, "MPI_WCHAR"},
    {mpi_int8_t, int8, "MPI_INT8_T"},
    {mpi_uint8_t, uint8, "MPI_UINT8_T"},
    {mpi_char, element_of<char>(), "MPI_CHAR"},
    {mpi_signed_char, int8, "MPI_SIGNED_CHAR"},
    {mpi_unsigned_char, uint8, "MPI_UNSIGNED_CHAR"},
    {mpi_byte, byte, "MPI_BYTE"},
    {mpi_int16_t, int16, "MPI_INT16_T"},
    {mpi_uint16_t, uint16, "MPI_UINT16_T"},
    {mpi_int32_t, int32, "MPI_INT32_T"},
    {mpi_uint32_t, uint32, "MPI_UINT32_T"},
    {mpi_int64_t, int64, "MPI_INT64_T"},
    {mpi_uint64_t, uint64, "MPI_UINT64_T"},
    {mpi_logical1, logical8, "MPI_LOGICAL1"},
    {mpi_integer1, int8, "MPI_INTEGER1"},
    {mpi_logical2, logical16, "MPI_LOGICAL2"},
    {mpi_integer2, int16, "MPI_INTEGER2"},
    {mpi_real2, float16, "MPI_REAL2"},
    {mpi_logical4, logical32, "MPI_LOGICAL4"},
    {mpi_integer4, int32, "MPI_INTEGER4"},
    {mpi_real4, float32, "MPI_REAL4"},
    {mpi_complex4, complex_float16, "MPI_COMPLEX4"},
    {mpi_logical8, logical64, "MPI_LOGICAL8"},
    {mpi_integer8, int64, "MPI_INTEGER8"},
    {mpi_real8, float64, "MPI_REAL8"},
    {mpi_complex8, complex_float32, "MPI_COMPLEX8"},
    {mpi_logical16, logical128, "MPI_LOGICAL16"},
    {mpi_integer16, int128, "MPI_INTEGER16"},
    {mpi_real16, float128, "MPI_REAL16"},
    {mpi_complex16, complex_float64, "MPI_COMPLEX16"},
    {mpi_complex32, complex_float128, "MPI_COMPLEX32"},
    {mpi_2complex, complex_complex, "MPI_2COMPLEX"},
    {mpi_2double_complex, double_complex_double_complex, "MPI_2DOUBLE_COMPLEX"},
    {mpix_c_float16, float16, "MPIX_C_FLOAT16"},
    {mpix_bfloat16, bfloat16, "MPIX_BFLOAT16"},
    {mpi_lb, byte, "MPI_LB"},
    {mpi_ub, byte, "MPI_UB"},
};

constexpr const Entry& entry(PredefinedType type) {
    return entries[static_cast<Index>(type) - 1];
}

static_assert(std::size(entries) == static_cast<Index>(mpi_ub) &&
                  std::all_of(std::begin(entries), std::end(entries),
                              [](const Entry& each) { return &entry(each.type) == &each; }),
              "the entries follow the order of PredefinedType");

struct Pair {
    PredefinedType value;
    PredefinedType index;
    PredefinedType pair;
};

constexpr Pair pairs[] = {
    {mpi_float, mpi_int, mpi_float_int},      {mpi_double, mpi_int, mpi_double_int},
    {mpi_long, mpi_int, mpi_long_int},        {mpi_int, mpi_int, mpi_2int},
    {mpi_short, mpi_int, mpi_short_int},      {mpi_long_double, mpi_int, mpi_long_double_int},
    {mpi_real, mpi_real, mpi_2real},          {mpi_double_precision, mpi_double_precision, mpi_2double_precision},
    {mpi_integer, mpi_integer, mpi_2integer},
};

struct Sized {
    TypeClass type_class;
    PredefinedType type;
};

constexpr Sized sized_types[] = {
    {TypeClass::integer, mpi_integer1},  {TypeClass::integer, mpi_integer2},  {TypeClass::integer, mpi_integer4},
    {TypeClass::integer, mpi_integer8},  {TypeClass::integer, mpi_integer16}, {TypeClass::real, mpi_real2},
    {TypeClass::real, mpi_real4},        {TypeClass::real, mpi_real8},        {TypeClass::real, mpi_real16},
    {TypeClass::complex, mpi_complex4},  {TypeClass::complex, mpi_complex8},  {TypeClass::complex, mpi_complex16},
    {TypeClass::complex, mpi_complex32}, {TypeClass::logical, mpi_logical1},  {TypeClass::logical, mpi_logical2},
    {TypeClass::logical, mpi_logical4},  {TypeClass::logical, mpi_logical8},  {TypeClass::logical, mpi_logical16},
};

Element integer_kind(Count range) {
    constexpr std::pair<Count, Element> kinds[] = {{2, int8}, {4, int16}, {9, int32}, {18, int64}, {38, int128}};
    for (const auto& [digits, element] : kinds)
        if (range <= digits)
            return element;
    fail(ErrorClass::arg, "no kind of integer has a range of {} digits", range);
}

Element floating_kind(bool is_complex, Count precision, Count range) {
    struct RealKind {
        Count precision;
        Count range;
        Element real;
        Element complex;
    };
    constexpr RealKind kinds[] = {{6, 37, float32, complex_float32},
                                  {15, 307, float64, complex_float64},
                                  {LDBL_DIG, 4931, long_double, complex_long_double},
                                  {33, 4931, float128, complex_float128}};
    for (const RealKind& kind : kinds)
        if (precision <= kind.precision && range <= kind.range)
            return is_complex ? kind.complex : kind.real;
    fail(ErrorClass::arg, "no kind of real has a precision of {} digits and a range of {}", precision, range);
}

} // namespace

datatype::DatatypeRef predefined_layout(PredefinedType type) {
    if (type == mpi_lb || type == mpi_ub)
        return type == mpi_lb ? datatype::lower_marker() : datatype::upper_marker();
    if (type == mpi_packed && check::is_on())
        return &check::packed_type();
    return &datatype::type_of(entry(type).element);
}

std::string_view predefined_name(PredefinedType type) {
    return entry(type).name;
}

Type* pair_type(const Type& value, const Type& index) {
    for (const Pair& each : pairs)
        if (value.index() == static_cast<Index>(each.value) && index.index() == static_cast<Index>(each.index))
            return &Type::predefined(each.pair);
    return nullptr;
}

Type& type_of_size(TypeClass type_class, Count size) {
    for (const Sized& each : sized_types)
        if (each.type_class == type_class && info(entry(each.type).element).size == size)
            return Type::predefined(each.type);
    fail(ErrorClass::arg, "no Fortran type of that class has {} bytes", size);
}

Type& fortran_kind(Combiner combiner, const std::vector<Count>& numbers) {
    static Immortal<std::map<std::pair<Combiner, std::vector<Count>>, Ref<Type>>> kinds;
    const Element element = combiner == Combiner::f90_integer
                                ? integer_kind(numbers[0])
                                : floating_kind(combiner == Combiner::f90_complex, numbers[0], numbers[1]);
    Ref<Type>& kind = (*kinds)[{combiner, numbers}];
    if (!kind) {
        kind = make_ref<Type>(&datatype::type_of(element),
                              make_ref<Recipe>(combiner, false, numbers, std::vector<Ref<Type>>{}));
        kind->make_handle();
    }
    return *kind;
}

} // namespace tutti::mpi
