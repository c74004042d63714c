#pragma once

#include "datatype/buffer.hpp"

namespace tutti::datatype {

/// An operation bound to a datatype. Cheap to copy; it keeps whatever a user's function needs alive.
class Reduction {
public:
    /// result[i] = left[i] op right[i], for `count` elements laid out as type() says. `result` may be either input;
    /// otherwise nothing overlaps. The inputs are not changed unless they are the result.
    void apply(const std::byte* left, const std::byte* right, std::byte* result, Count count) const;

    const Datatype& type() const;
    bool is_commutative() const;
    /// The same number in every process for the same predefined operation, and one number for all users' functions.
    std::uint8_t code() const;
};

} // namespace tutti::datatype
