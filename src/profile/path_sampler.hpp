#pragma once

#include "profile/ticks.hpp"
#include "runtime/stacks/python.hpp"
#include "runtime/stacks/unwinder.hpp"

#include <unordered_map>

namespace tutti::profile {

/// Samples one thread's call paths in proportion to its time in calls. Its period follows what a sample costs, so that
/// sampling takes a hundredth of that time. Times are ticks.
class PathSampler {
public:
    struct Sample {
        std::int32_t path = 0;
        /// The time that it stands for.
        std::int64_t weight = 0;
        /// Set if the path is new.
        std::optional<runtime::CallPath> definition;
    };

    /// Finds the interpreter, if one is loaded.
    PathSampler();

    /// The thread has spent `spent` more in calls, `length` of it in the one that is ending, which returns to `site`.
    std::optional<Sample> sample(const Ticker& ticker, const void* site, std::int64_t spent, std::int64_t length,
                                 bool is_first_at_site);
    /// The time in calls until the next sample is due.
    std::int64_t time_left() const { return period_ - unsampled_; }

private:
    std::optional<Sample> unwind(const void* site);

    std::optional<runtime::Python> python_;
    std::unordered_map<std::uint64_t, std::int32_t> numbers_by_hash_;
    std::vector<const void*> frames_;
    std::int64_t cost_ = 4096;
    std::int64_t period_ = 0;
    std::int64_t unsampled_ = 0;
};

} // namespace tutti::profile
