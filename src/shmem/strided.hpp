#pragma once

#include "datatype/buffer.hpp"
#include "datatype/constructors.hpp"
#include "shmem/api.hpp"

namespace tutti::shmem {

/// One side of a strided transfer, in bytes. It has at least one byte.
struct Comb {
    Comb(const void* first, std::ptrdiff_t stride, const Strides& strides)
        : first(datatype::displace(first, 0)), block(checked_cast<Count>(bytes_of(strides.block, strides.size))),
          count(checked_cast<Count>(strides.count)), stride(checked_multiply(stride, static_cast<Count>(strides.size))),
          leap(checked_multiply(this->stride, count - 1)) {}

    std::byte* lowest() const { return datatype::displace(first, leap < 0 ? leap : 0); }
    std::size_t span() const { return leap < 0 ? checked_subtract(block, leap) : checked_add(block, leap); }
    /// The same in a copy of the span that starts at `lowest`.
    Comb moved_to(const std::byte* lowest) const {
        Comb moved = *this;
        moved.first = datatype::displace(lowest, first - this->lowest());
        return moved;
    }

    datatype::DatatypeRef type() const;
    void copy_to(const Comb& to) const;

    std::byte* first;
    Count block;
    Count count;
    Count stride;
    /// From the first block to the last.
    Count leap;
};

} // namespace tutti::shmem
