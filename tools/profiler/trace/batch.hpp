#pragma once

#include "profiler/analysis/act.hpp"
#include "profiler/analysis/sites.hpp"
#include "profiler/analysis/time.hpp"

#include <functional>

namespace tutti::profiler {

struct TracedCall {
    SiteId site = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    /// How many of the batch's acts are its.
    std::uint32_t acts = 0;

    static auto wire(auto& self) { return std::tie(self.site, self.begin, self.end, self.acts); }
};

/// A thread's next calls, and the definitions that they are the first to use.
struct TraceBatch {
    ProcessName process;
    bool is_spawned = false;
    std::int32_t job_size = 0;
    std::int32_t thread = 0;
    std::map<SiteId, profile::CallSite> sites;
    std::map<std::uint64_t, profile::Membership> contexts;
    std::vector<TracedCall> calls;
    std::vector<Act> acts;

    static auto wire(auto& self) {
        return std::tie(self.process, self.is_spawned, self.job_size, self.thread, self.sites, self.contexts,
                        self.calls, self.acts);
    }
};

/// Empty if there is no trace. Any thread may call it.
using TraceSink = std::function<void(const TraceBatch&)>;

} // namespace tutti::profiler
