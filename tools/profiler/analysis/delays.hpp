#pragma once

#include "profiler/analysis/sites.hpp"
#include "profiler/analysis/time.hpp"

// A wait is blamed on a rank only as far as that rank did more *work* beforehand than the one that waits. Work is time
// outside calls, less what other processes stole. So a rank that is late because it lost its CPU, or because it was
// waiting for a third, takes no blame.
namespace tutti::profiler {

/// Anything shorter is the cost of communicating.
inline constexpr Nanoseconds shortest_delay = 20 * microsecond;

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
    /// The most that a hiccup of the machine could have added to `caused`, on one occasion.
    Nanoseconds fluke = 0;
    /// By rank.
    std::vector<bool> victims;
    /// Its own call, on the latest occasion.
    SiteId origin = 0;

    void add(const Blame& other);
};

/// The waits at one call site.
struct Delays {
    /// For whatever reason the other side was late.
    Nanoseconds waited = 0;
    std::map<int, Blame> by_culprit;

    void add(const Delays& other);
};

/// One rank's wait for another.
struct Delay {
    int victim = 0;
    int culprit = 0;
    SiteId origin = 0;
    Nanoseconds waited = 0;
    Nanoseconds caused = 0;
};

class DelayTable {
public:
    void add_wait(SiteId site, Nanoseconds waited) { by_site_[site].waited += waited; }
    /// `victims` is how many wait on this occasion.
    void blame(SiteId site, const Delay& delay, Count victims);
    const std::map<SiteId, Delays>& by_site() const { return by_site_; }

private:
    std::map<SiteId, Delays> by_site_;
};

} // namespace tutti::profiler
