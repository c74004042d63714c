#pragma once

#include "mpi/io/file_range.hpp"

#include <vector>

namespace tutti::mpi::io {

/// Which bytes of a stretch of the file some regions cover, one bit for each. Their sizes alone cannot tell, because
/// they may overlap.
class Coverage {
public:
    void reset(Count low, Count high);
    /// The region lies within the stretch.
    void add(const FileRange& region);
    /// The covered bytes, from the start of the stretch.
    DatatypeRef runs() const;

private:
    void mark(Count from, Count length);
    /// The first byte from `from` on that is covered, or that is not; the stretch's length if there is none.
    Count find(Count from, bool is_covered) const;

    std::vector<std::uint64_t> words_;
    Count low_ = 0;
    Count length_ = 0;
};

} // namespace tutti::mpi::io
