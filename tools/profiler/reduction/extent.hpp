#pragma once

#include "profiler/analysis/sample.hpp"

namespace tutti::profiler {

struct JobExtent {
    JobId id = 0;
    bool is_spawned = false;
    std::int32_t size = 0;
    /// Of its first call.
    Nanoseconds begin = 0;

    static auto wire(auto& self) { return std::tie(self.id, self.is_spawned, self.size, self.begin); }
};

/// What all nodes must agree on before they summarise the run.
struct Extent {
    void merge(const Extent& other);
    /// The ranks of all jobs are numbered through. -1 for a process of another launcher's.
    int rank_of(ProcessName process) const;
    int ranks() const;
    Nanoseconds length() const { return std::max<Nanoseconds>(end - begin, 0); }

    static auto wire(auto& self) { return std::tie(self.jobs, self.begin, self.end, self.sampling, self.clock_error); }

    /// In the order of their starts.
    std::vector<JobExtent> jobs;
    Nanoseconds begin = INT64_MAX;
    Nanoseconds end = 0;
    Sampling sampling;
    /// The most by which a host's clock may differ from the root's.
    Nanoseconds clock_error = 0;
};

} // namespace tutti::profiler
