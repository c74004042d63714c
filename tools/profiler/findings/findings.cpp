#include "profiler/findings/findings.hpp"

#include "profiler/findings/rules.hpp"

#include <algorithm>

namespace tutti::profiler {

std::vector<Finding> find_faults(const Report& report) {
    Findings findings;
    for (const auto rule : {find_late_ranks, find_imbalance, find_small_calls, find_missing_overlap,
                            find_poor_file_access, find_split_pairs, find_shared_cores, explain_the_rest})
        rule(report, findings);
    std::stable_sort(findings.begin(), findings.end(),
                     [](const Finding& one, const Finding& other) { return one.share > other.share; });
    return findings;
}

} // namespace tutti::profiler
