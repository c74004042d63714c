#pragma once

#include "base/numbers.hpp"

#include <array>
#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tutti::datatype {

/// What a predefined type holds. Types that are stored, reduced and converted alike share one. Numbers are bits.
enum class Element : std::uint8_t {
    byte,
    wide_character,
    int8,
    int16,
    int32,
    int64,
    int128,
    uint8,
    uint16,
    uint32,
    uint64,
    c_long,
    c_unsigned_long,
    logical8,
    logical16,
    logical32,
    logical64,
    logical128,
    float16,
    float32,
    float64,
    float128,
    long_double,
    bfloat16,
    complex_float16,
    complex_float32,
    complex_float64,
    complex_float128,
    complex_long_double,
    float_int,
    double_int,
    long_int,
    int_int,
    long_double_int,
    float_float,
    double_double,
    complex_complex,
    double_complex_double_complex,
    short_int,
};

inline constexpr std::size_t element_count = static_cast<std::size_t>(Element::short_int) + 1;

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;
#if LDBL_MANT_DIG == 113
using Float128 = long double;
#else
using Float128 = __float128;
#endif

enum class Category : std::uint8_t { byte, text, signed_integer, unsigned_integer, logical, real, complex, pair };

struct ElementInfo {
    Category category;
    /// Bytes of data, without a pair's padding.
    std::uint8_t size;
    std::uint8_t alignment;
    /// Bytes in external32.
    std::uint8_t external_size;
    /// The two parts of a complex number or a pair.
    Element first;
    Element second;
};

namespace detail {

constexpr std::array<ElementInfo, element_count> describe_elements() {
    using enum Element;
    std::array<ElementInfo, element_count> table{};
    const auto at = [&](Element element) -> ElementInfo& { return table[static_cast<std::size_t>(element)]; };
    const auto scalars = [&](Category category, Element first, Element last, std::uint8_t size) {
        for (ElementInfo* info = &at(first); info <= &at(last); ++info, size *= 2)
            *info = {category, size, size, size};
    };
    const auto compound = [&](Category category, Element element, Element first, Element second) {
        const ElementInfo& one = at(first);
        const ElementInfo& other = at(second);
        at(element) = {category,
                       static_cast<std::uint8_t>(one.size + other.size),
                       one.alignment > other.alignment ? one.alignment : other.alignment,
                       static_cast<std::uint8_t>(one.external_size + other.external_size),
                       first,
                       second};
    };
    at(byte) = {Category::byte, 1, 1, 1};
    at(wide_character) = {Category::text, sizeof(wchar_t), alignof(wchar_t), 2};
    at(c_long) = {Category::signed_integer, sizeof(long), alignof(long), 4};
    at(c_unsigned_long) = {Category::unsigned_integer, sizeof(long), alignof(long), 4};
    at(long_double) = {Category::real, sizeof(long double), alignof(long double), 16};
    at(bfloat16) = {Category::real, 2, 2, 2};
    scalars(Category::signed_integer, int8, int128, 1);
    scalars(Category::unsigned_integer, uint8, uint64, 1);
    scalars(Category::logical, logical8, logical128, 1);
    scalars(Category::real, float16, float128, 2);
    compound(Category::complex, complex_float16, float16, float16);
    compound(Category::complex, complex_float32, float32, float32);
    compound(Category::complex, complex_float64, float64, float64);
    compound(Category::complex, complex_float128, float128, float128);
    compound(Category::complex, complex_long_double, long_double, long_double);
    compound(Category::pair, float_int, float32, int32);
    compound(Category::pair, double_int, float64, int32);
    compound(Category::pair, long_int, c_long, int32);
    compound(Category::pair, int_int, int32, int32);
    compound(Category::pair, long_double_int, long_double, int32);
    compound(Category::pair, float_float, float32, float32);
    compound(Category::pair, double_double, float64, float64);
    compound(Category::pair, complex_complex, complex_float32, complex_float32);
    compound(Category::pair, double_complex_double_complex, complex_float64, complex_float64);
    compound(Category::pair, short_int, int16, int32);
    return table;
}

inline constexpr std::array<ElementInfo, element_count> element_table = describe_elements();

} // namespace detail

constexpr const ElementInfo& info(Element element) {
    return detail::element_table[static_cast<std::size_t>(element)];
}

/// The element of an integer or floating-point type of C++.
template <typename T>
requires std::is_arithmetic_v<T>
constexpr Element element_of() {
    using enum Element;
    constexpr int doublings = __builtin_ctz(sizeof(T));
    if constexpr (std::is_same_v<T, long double>)
        return long_double;
    else if constexpr (std::is_floating_point_v<T>)
        return sizeof(T) == 4 ? float32 : float64;
    else if constexpr (std::is_same_v<T, bool>)
        return logical8;
    else
        return static_cast<Element>(static_cast<int>(std::is_signed_v<T> ? int8 : uint8) + doublings);
}

} // namespace tutti::datatype
