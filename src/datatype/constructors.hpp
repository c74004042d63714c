#pragma once

#include "datatype/datatype.hpp"

#include <span>

// The constructors of derived types. Counts are not negative; a size or a bound beyond 64 bits is an error.
namespace tutti::datatype {

using DatatypeRef = Ref<const Datatype>;

/// Makes a type of blocks in the order given: a struct, or any of the indexed types.
class Builder {
public:
    /// Adds `count` elements, the first at `displacement` bytes.
    void append(Count displacement, Count count, const Datatype& type) {
        append(displacement, count, type.extent(), type);
    }
    /// As above, with `stride` bytes from each element to the next.
    void append(Count displacement, Count count, Count stride, const Datatype& type);
    DatatypeRef finish() &&;

private:
    Count size_ = 0;
    Bounds bounds_;
    LayoutBuilder layout_;
    SignatureBuilder signature_;
};

DatatypeRef contiguous(Count count, const Datatype& type);
/// `count` blocks of `length` elements, with `stride` bytes from each block to the next.
DatatypeRef strided(Count count, Count length, Count stride, const Datatype& type);
DatatypeRef resized(const Datatype& type, Count lower_bound, Count extent);
/// MPI_LB and MPI_UB.
DatatypeRef lower_marker();
DatatypeRef upper_marker();

enum class Order { c, fortran };

struct SubarrayAxis {
    Count size;
    Count subsize;
    Count start;
};

/// Throws ErrorClass::arg unless the subarray lies within the array.
DatatypeRef subarray(std::span<const SubarrayAxis> axes, Order order, const Datatype& type);

enum class Distribution { none, block, cyclic };

struct DarrayAxis {
    Count size;
    Distribution distribution;
    /// The length of a block; nothing for the default.
    std::optional<Count> block;
    Count processes;
};

/// The part of a distributed array that falls to `rank` of `size` processes. Throws ErrorClass::arg if they disagree.
DatatypeRef darray(Count size, Count rank, std::span<const DarrayAxis> axes, Order order, const Datatype& type);

} // namespace tutti::datatype
