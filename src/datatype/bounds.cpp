#include "datatype/bounds.hpp"

#include <algorithm>

namespace tutti::datatype {

void Range::include(Range other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
}

Range Range::repeated(Count displacement, Count count, Count stride) const {
    if (empty() || count == 0)
        return {};
    const Count last = checked_add(displacement, checked_multiply(count - 1, stride));
    return {checked_add(low, std::min(displacement, last)), checked_add(high, std::max(displacement, last))};
}

void Bounds::include(const Bounds& other, Count displacement, Count count, Count stride) {
    data.include(other.data.repeated(displacement, count, stride));
    lower_markers.include(other.lower_markers.repeated(displacement, count, stride));
    upper_markers.include(other.upper_markers.repeated(displacement, count, stride));
    if (other.upper_markers.empty() && !other.data.empty()) {
        const Range padded{other.data.low, checked_add(other.lower_bound(), other.extent())};
        parts.include(padded.repeated(displacement, count, stride));
    }
    if (count > 0)
        alignment = std::max(alignment, other.alignment);
}

void Bounds::mark(Count lower_bound, Count extent) {
    const Count upper_bound = checked_add(lower_bound, extent);
    lower_markers = {lower_bound, lower_bound};
    upper_markers = {upper_bound, upper_bound};
}

Range Bounds::entries() const {
    Range all = data;
    all.include(parts);
    all.include(lower_markers);
    all.include(upper_markers);
    return all.empty() ? Range{0, 0} : all;
}

Count Bounds::lower_bound() const {
    return lower_markers.empty() ? entries().low : lower_markers.low;
}

Count Bounds::extent() const {
    if (!upper_markers.empty())
        return checked_subtract(upper_markers.high, lower_bound());
    const Count unpadded = checked_subtract(entries().high, lower_bound());
    return checked_add(unpadded, (alignment - unpadded % alignment) % alignment);
}

} // namespace tutti::datatype
