#pragma once

#include "base/numbers.hpp"

#include <limits>

namespace tutti::datatype {

/// The smallest interval that holds some displacements.
struct Range {
    Count low = std::numeric_limits<Count>::max();
    Count high = std::numeric_limits<Count>::min();

    constexpr bool empty() const { return low > high; }
    void include(Range other);
    /// What `count` copies cover, the first at `displacement` and each `stride` after the last.
    Range repeated(Count displacement, Count count, Count stride) const;
};

/// All of a type map that its bounds depend on (MPI 5.0, 5.1.6).
struct Bounds {
    Range data;
    Range lower_markers;
    Range upper_markers;
    Count alignment = 1;
    /// What the parts cover with their own padding. It passes the padded data only if a part is misaligned.
    Range parts{};

    /// Takes in `count` copies of another type map.
    void include(const Bounds& other, Count displacement, Count count, Count stride);
    /// Replaces all markers by one of each kind.
    void mark(Count lower_bound, Count extent);

    Count lower_bound() const;
    /// A marker decides it if there is one; otherwise it is padded to the strictest alignment.
    Count extent() const;
    Count true_lower_bound() const { return data.empty() ? 0 : data.low; }
    Count true_extent() const { return data.empty() ? 0 : checked_subtract(data.high, data.low); }

private:
    Range entries() const;
};

} // namespace tutti::datatype
