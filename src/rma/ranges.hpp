#pragma once

#include "rma/access.hpp"

#include <map>
#include <set>

namespace tutti::rma {

/// The offsets at which a process lets others reach its memory: disjoint ranges.
class Ranges {
public:
    /// Throws ErrorClass::rma_attach if the range overlaps another.
    void add(Count start, Count bytes);
    /// Throws ErrorClass::rma_attach unless a range starts there.
    void remove(Count start);

    /// Whether every byte of the place lies in some range.
    bool cover(const Place& place) const;
    bool cover(Count start, Count end) const;

private:
    std::map<Count, Count> ends_by_start_;
    std::multiset<Count> empty_;
};

} // namespace tutti::rma
