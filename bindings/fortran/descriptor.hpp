#pragma once

#include <algorithm>
#include <cstddef>

namespace tutti::fortran {

/// How gfortran, from version 8, passes an argument of assumed rank. Only `rank` of the dimensions exist.
struct Descriptor {
    struct Dimension {
        std::ptrdiff_t stride;
        std::ptrdiff_t lower_bound;
        std::ptrdiff_t upper_bound;
    };
    static constexpr int max_rank = 15;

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

    /// Negative for the last dimension of an array of assumed size.
    std::ptrdiff_t extent(int dimension) const {
        return dimensions[dimension].upper_bound - dimensions[dimension].lower_bound + 1;
    }

    std::ptrdiff_t byte_stride(int dimension) const {
        return dimensions[dimension].stride * std::max(span, element_size);
    }

    bool is_contiguous() const {
        bool gaps = false;
        std::ptrdiff_t size = element_size;
        for (int dimension = 0; dimension < rank; ++dimension) {
            if (extent(dimension) <= 0)
                return true;
            gaps |= extent(dimension) > 1 && byte_stride(dimension) != size;
            size *= extent(dimension);
        }
        return !gaps;
    }
};

} // namespace tutti::fortran
