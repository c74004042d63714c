#pragma once

#include "profiler/reduction/extent.hpp"

#include <span>

namespace tutti::profiler {

// A wait is blamed on a rank only as far as that rank did more *work* beforehand than the one that waits. Work is time
// outside calls, less what other processes stole. So a rank that is late because it lost its CPU, or because it was
// waiting for a third, takes no blame.

/// How much more one rank has worked than another; 0 if cores of unequal speed could explain it.
inline Nanoseconds excess_work(Nanoseconds more, Nanoseconds less) {
    return more - less >= std::max(shortest_delay, less / 4) ? more - less : 0;
}

/// What one late rank has cost others.
struct Blame {
    /// Summed over the waits, and the part of that which its work explains.
    Nanoseconds waited = 0;
    Nanoseconds caused = 0;
    Count waits = 0;
    /// Its own call, on one occasion.
    SiteId origin = 0;

    void add(const Blame& other);
    static auto wire(auto& self) { return std::tie(self.waited, self.caused, self.waits, self.origin); }
};

/// For one kind of lateness at one site.
struct Blames {
    std::map<int, Blame> by_culprit;
    /// What has been caused to each.
    std::map<int, Nanoseconds> by_victim;
    /// The most that a hiccup of the machine could have caused a victim, on one occasion.
    Nanoseconds fluke = 0;

    void add(const Blames& other);
    static auto wire(auto& self) { return std::tie(self.by_culprit, self.by_victim, self.fluke); }
};

/// The waits at one call site.
struct Delays {
    /// For whatever reason the other side was late, and as far as it was working, whether more than the waiter or not.
    Nanoseconds waited = 0;
    Nanoseconds for_work = 0;
    /// By Lateness.
    std::array<Blames, 3> blames;

    void add(const Delays& other);
    static auto wire(auto& self) { return std::tie(self.waited, self.for_work, self.blames); }
};

struct RankDelays {
    std::map<SiteId, Delays> by_site;
    std::map<int, Nanoseconds> waited_by_thread;
};

/// Sorts them, leaves out those that the sampling does not keep, and combines those of a collective.
void put_in_order(std::vector<Start>& starts, const Sampling& sampling);

/// Estimates a rank's delays from its waits, and from starts that are in order.
RankDelays find_delays(int rank, std::span<const Wait> waits, std::span<const Start> starts, const Extent& extent);

} // namespace tutti::profiler
