#pragma once

#include "profiler/report/report.hpp"
#include "profiler/report/words.hpp"

#include <functional>

namespace tutti::profiler {

using Findings = std::vector<Finding>;

/// Whether a loss is worth the reader's time: it is that much for each of some ranks, which ran for `length`.
inline bool matters(Nanoseconds loss, Nanoseconds length) {
    return loss >= 20 * millisecond && ratio(loss, length) >= 0.1;
}

/// The same for the sum of all ranks' losses.
bool matters(Nanoseconds losses, const Report& report);

/// What some sites cost for one reason.
struct Cost {
    /// Takes every site for which `cost_of` is positive.
    Cost(const Report& report, const std::function<Nanoseconds(const LineReport&)>& cost_of);

    /// Its sites of the call that has most of its cost, or the most after `place` others. Empty if there is none, or if
    /// that has less than a quarter of the worst one's.
    std::vector<const LineReport*> sites_of_worst_call(std::size_t place = 0) const;

    /// The costliest first.
    std::vector<std::pair<Nanoseconds, const LineReport*>> sites;
    Nanoseconds time = 0;
    /// Summed over them.
    Usage usage;
};

/// Gives a finding the line of the first site, and adds the callers of all to its text if that line leaves them open.
Finding placed(Finding finding, std::span<const LineReport* const> sites);

// Each adds what it finds.

void find_late_ranks(const Report& report, Findings& findings);
void find_imbalance(const Report& report, Findings& findings);
void find_small_calls(const Report& report, Findings& findings);
void find_missing_overlap(const Report& report, Findings& findings);
void find_poor_file_access(const Report& report, Findings& findings);
void find_split_pairs(const Report& report, Findings& findings);
void find_shared_cores(const Report& report, Findings& findings);
/// For a run that spends much of its time in calls, and for which the others have found too little.
void explain_the_rest(const Report& report, Findings& findings);

} // namespace tutti::profiler
