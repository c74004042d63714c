#pragma once

#include "profiler/compare/stored_profile.hpp"

#include <span>

namespace tutti::profiler {

/// Of one call, or of computing, in each rank's mean seconds.
struct Change {
    std::string what;
    /// The site that has changed most. Empty for computing.
    std::string site;
    double before = 0;
    double after = 0;
    /// Empty if it is too small to speak of.
    std::string text;
};

/// By how much the run's time has grown: 0.25 for a quarter.
inline double growth_of(const StoredProfile& before, const StoredProfile& after) {
    return after.time / before.time - 1;
}

std::string verdict_of(const StoredProfile& before, const StoredProfile& after);
/// The largest first.
std::vector<Change> changes_between(const StoredProfile& before, const StoredProfile& after);

struct Scaling {
    /// The quickest of each rank count, rising.
    std::vector<const StoredProfile*> runs;
    /// The call whose time, summed over the ranks, grows most. Empty if none grows.
    std::string limiting_call;
    std::vector<std::string> sentences;
};

/// Nothing unless there are several rank counts.
std::optional<Scaling> scaling_of(std::span<const StoredProfile> profiles);

} // namespace tutti::profiler
