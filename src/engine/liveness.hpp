#pragma once

#include "engine/process_set.hpp"

#include <set>
#include <span>

namespace tutti::engine {

/// In a failure, it stands for all the ranks of a job.
inline constexpr int every_rank = -1;

/// The processes that have died under `mpiexec --with-ft ulfm`, once all that they had sent has been read. They count
/// as lost, and every transfer with them fails.
class Liveness {
public:
    explicit Liveness(bool survives_failures) : survives_failures_(survives_failures) {}

    static bool covers(const std::set<ProcessName>& failures, ProcessName process) {
        return failures.contains(process) || failures.contains({process.job, every_rank});
    }

    bool survives_failures() const { return survives_failures_; }
    /// Oldest first. It only grows.
    std::span<const ProcessName> dead() const { return in_order_; }
    bool is_lost(ProcessName process) const { return covers(dead_, process); }
    void add(std::span<const ProcessName> fresh) {
        dead_.insert(fresh.begin(), fresh.end());
        in_order_.insert(in_order_.end(), fresh.begin(), fresh.end());
    }

private:
    bool survives_failures_;
    std::vector<ProcessName> in_order_;
    std::set<ProcessName> dead_;
};

// The same of the current runtime.
bool survives_failures();
std::span<const ProcessName> dead_processes();
bool is_lost(ProcessName process);
bool has_failures();

/// The ranks in `members` that these failures cover, in their order. One may come twice.
std::vector<int> ranks_among(std::span<const ProcessName> some_failures, const ProcessSet& members);
/// Throws ErrorClass::proc_failed.
[[noreturn]] void fail_for_dead_process(ProcessName process);

} // namespace tutti::engine
