#pragma once

#include "base/numbers.hpp"
#include "os/descriptor.hpp"

#include <cstddef>

namespace tutti::memory {

/// A mapped range of shared memory, unmapped on destruction.
class Mapping {
public:
    Mapping() = default;
    Mapping(Mapping&& other) noexcept;
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping();

    std::byte* data() const { return data_; }
    Count size() const { return size_; }
    /// Maps pages in one call, which takes a fraction of the time of their faults. Before Linux 5.14 it does
    /// nothing.
    void populate(Count offset, Count bytes) const;

private:
    friend class SharedArena;

    std::byte* data_ = nullptr;
    Count size_ = 0;
};

/// All the shared memory of one job on one node: a sparse, nameless file (memfd) that vanishes with its last user.
/// A range is known to every process by its offset. Pages are zero at first, and cost nothing until touched.
class SharedArena {
public:
    /// A new arena. Its `label` tells it from any other file that a descriptor may stand for.
    static SharedArena create(std::uint64_t label);
    static bool is_arena(int descriptor, std::uint64_t label);
    /// Attaches the arena of another process, given its inherited or passed descriptor.
    explicit SharedArena(os::Descriptor file);

    const os::Descriptor& descriptor() const { return file_; }
    /// What the first call of allocate() returns, so that the creator can leave something there for the others.
    static Count first_offset();

    /// The range for the transport's queues, which each process maps with no agreement. All must ask for one size.
    Mapping map_fixed_range(Count bytes);

    /// Reserves a page-aligned range of zeros and returns its offset. Lock-free between processes.
    Count allocate(Count bytes);
    Mapping map(Count offset, Count bytes) const;
    /// Gives a range back, to be allocated again. No process may write it any more.
    void discard(Count offset, Count bytes) noexcept;
    /// Gives only its pages back to the system, which is safe even if a process still writes it. True if that worked.
    bool release_pages(Count offset, Count bytes) noexcept;

private:
    struct Header;
    Header& header() const;

    os::Descriptor file_;
    Mapping header_;
};

} // namespace tutti::memory
