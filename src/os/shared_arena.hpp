#pragma once

#include "base/numbers.hpp"

#include <cstddef>

namespace tutti::os {

/// A mapped range of shared memory, unmapped on destruction.
class Mapping {
public:
    Mapping() = default;
    Mapping(Mapping&& other) noexcept;
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping();

    std::byte* data() const { return data_; }
    Count size() const { return size_; }

private:
    std::byte* data_ = nullptr;
    Count size_ = 0;
};

/// All the shared memory of one job on one node: a sparse, nameless file (memfd) that vanishes with its last user.
/// A range is known to every process by its offset. Pages are zero at first, and cost nothing until touched.
class SharedArena {
public:
    /// The range for the transport's queues, which each process maps with no agreement. All must ask for one size.
    Mapping map_fixed_range(Count bytes);

    /// Reserves a fresh, page-aligned range and returns its offset. Lock-free between processes.
    Count allocate(Count bytes);
    Mapping map(Count offset, Count bytes) const;
    /// Gives a range's pages back to the system. Offsets are never reused.
    void discard(Count offset, Count bytes) noexcept;
};

} // namespace tutti::os
