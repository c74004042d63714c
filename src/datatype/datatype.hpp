#pragma once

#include "base/numbers.hpp"
#include "base/ref.hpp"

#include <cstddef>

namespace tutti::datatype {

/// An immutable description of where data lies in memory. Names, attributes and handles belong to mpi::Type.
class Datatype : public RefCounted {
public:
    /// The bytes of data in one element.
    Count size() const { return size_; }
    Count lower_bound() const { return lower_bound_; }
    Count extent() const { return extent_; }
    Count true_lower_bound() const { return true_lower_bound_; }
    Count true_extent() const { return true_extent_; }

    /// Whether `count` elements are one ascending run of bytes, which starts at the true lower bound.
    bool is_contiguous(Count count) const { return count <= contiguous_up_to_; }

private:
    Count size_ = 0;
    Count contiguous_up_to_ = 0;
    Count true_lower_bound_ = 0;
    Count true_extent_ = 0;
    Count lower_bound_ = 0;
    Count extent_ = 0;
};

/// The type of raw bytes.
const Datatype& byte_type();

} // namespace tutti::datatype
