#include "profiler/reduction/extent.hpp"

#include <algorithm>

namespace tutti::profiler {

void Extent::merge(const Extent& other) {
    for (const JobExtent& job : other.jobs) {
        if (const auto known = std::ranges::find(jobs, job.id, &JobExtent::id); known != jobs.end())
            known->begin = std::min(known->begin, job.begin);
        else
            jobs.push_back(job);
    }
    std::ranges::sort(jobs, {}, [](const JobExtent& job) { return std::tuple(job.is_spawned, job.begin, job.id); });
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
    sampling.merge(other.sampling);
    clock_error = std::max(clock_error, other.clock_error);
}

int Extent::rank_of(ProcessName process) const {
    for (int first = 0; const JobExtent& job : jobs) {
        if (job.id == process.job)
            return process.rank < job.size ? first + process.rank : -1;
        first += job.size;
    }
    return -1;
}

int Extent::ranks() const {
    int all = 0;
    for (const JobExtent& job : jobs)
        all += job.size;
    return all;
}

} // namespace tutti::profiler
