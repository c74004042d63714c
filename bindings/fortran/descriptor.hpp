#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>

// The two ways in which gfortran passes an argument of assumed rank. Only `rank` of the dimensions exist, and the last
// extent of an array of assumed size is negative.
namespace tutti::fortran {

inline constexpr int max_rank = 15;

/// To a Fortran procedure, from version 8. It first copies such a section as records%field, until the call returns.
struct Descriptor {
    struct Dimension {
        std::ptrdiff_t stride;
        std::ptrdiff_t lower_bound;
        std::ptrdiff_t upper_bound;
    };

    std::byte* base;
    std::ptrdiff_t offset;
    std::ptrdiff_t element_size;
    int version;
    unsigned char rank;
    signed char type;
    short attribute;
    /// The unit of the strides, in bytes. It exceeds element_size in a pointer to a component of an array's elements.
    std::ptrdiff_t span;
    Dimension dimensions[max_rank];

    /// Describes the element at `address`.
    static Descriptor scalar(void* address, std::ptrdiff_t size) {
        constexpr signed char assumed_type = 11;
        Descriptor made; // NOLINT(cppcoreguidelines-pro-type-member-init): it has no dimensions
        made.base = static_cast<std::byte*>(address);
        made.offset = made.version = made.attribute = made.rank = 0;
        made.element_size = made.span = size;
        made.type = assumed_type;
        return made;
    }

    /// Of a CLASS(*) array only the span tells it.
    std::ptrdiff_t width() const {
        constexpr signed char unknown_type = 10;
        return type == unknown_type && rank > 0 ? span : element_size;
    }

    std::ptrdiff_t extent(int dimension) const {
        return dimensions[dimension].upper_bound - dimensions[dimension].lower_bound + 1;
    }

    std::ptrdiff_t byte_stride(int dimension) const { return dimensions[dimension].stride * std::max(span, width()); }
};

/// To a BIND(C) procedure: its CFI_cdesc_t, which describes any section where it lies.
struct CDescriptor {
    struct Dimension {
        std::ptrdiff_t lower_bound;
        std::ptrdiff_t extent;
        std::ptrdiff_t byte_stride;
    };

    std::byte* base;
    std::ptrdiff_t element_size;
    int version;
    unsigned char rank;
    signed char attribute;
    short type;
    Dimension dimensions[max_rank];

    /// For a CLASS(*) array gfortran gives, as element_size, the size of the record that holds its descriptor.
    bool is_unlimited_polymorphic() const {
        constexpr short other_type = -1;
        constexpr std::ptrdiff_t fixed_part = offsetof(Descriptor, dimensions) + 2 * sizeof(void*);
        const auto [ranks, rest] = std::div(element_size - fixed_part, std::ptrdiff_t{sizeof(Descriptor::Dimension)});
        return type == other_type && rank > 0 && rest == 0 && ranks >= rank && ranks <= max_rank;
    }

    /// Takes a CLASS(*) array to have no gaps in its first dimension.
    std::ptrdiff_t width() const { return is_unlimited_polymorphic() ? std::abs(byte_stride(0)) : element_size; }
    std::ptrdiff_t extent(int dimension) const { return dimensions[dimension].extent; }
    std::ptrdiff_t byte_stride(int dimension) const { return dimensions[dimension].byte_stride; }
};

template <typename Array>
bool is_contiguous(const Array& array, std::ptrdiff_t width) {
    bool gaps = false;
    std::ptrdiff_t size = width;
    for (int dimension = 0; dimension < array.rank; ++dimension) {
        if (array.extent(dimension) <= 0)
            return true;
        gaps |= array.extent(dimension) > 1 && array.byte_stride(dimension) != size;
        size *= array.extent(dimension);
    }
    return !gaps;
}

} // namespace tutti::fortran
