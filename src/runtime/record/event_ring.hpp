#pragma once

#include "runtime/job.hpp"

#include <string>

namespace tutti::runtime {

/// Takes a rank's events to its daemon. It lies in the arena, so nothing is lost when the rank is killed.
class EventRing {
public:
    /// How often a daemon empties its rings.
    static constexpr std::chrono::milliseconds period{10};

    /// For the daemon, before the ranks start.
    static void allocate_all(NodeShare& share);
    EventRing(const NodeShare& share, int slot);

    /// Waits while the ring is full.
    void write(std::string_view bytes) const;
    std::string take_all() const;

private:
    struct Layout;

    Layout& ring() const;

    memory::Mapping memory_;
};

} // namespace tutti::runtime
