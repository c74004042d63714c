#pragma once

#include "launcher/placement/gpu_binding.hpp"
#include "launcher/stdio/output.hpp"
#include "os/process.hpp"
#include "runtime/protocol.hpp"

#include <optional>

namespace tutti::launcher {

/// Starts a job's ranks on this node as mpiexec's options ask: their CPUs, their streams and the tools that they run
/// under. The ranks of a spawned job have no options, and are not bound.
class RankStarter {
public:
    RankStarter() = default;
    explicit RankStarter(const runtime::JobPlan& job);

    /// The rank that reads the launcher's standard input, or RankOptions::no_rank.
    int input_rank() const { return options_ ? options_->input_rank : RankOptions::no_rank; }
    /// Empty for a spawned job.
    const std::optional<RankOptions>& options() const { return options_; }
    /// Chooses the CPUs and GPUs, given the plan of the rank in each of this node's slots.
    void place(std::span<const os::ProcessPlan* const> plans, std::span<const int> ranks);
    bool keeps_going() const { return options_ && options_->keeps_going; }
    /// `plan` has its standard input already.
    pid_t start(os::ProcessPlan plan, int rank, int slot, Output& output) const;

private:
    std::optional<RankOptions> options_;
    int job_size_ = 0;
    std::optional<Placement> placement_;
    /// Of each slot, or empty.
    std::vector<Gpu> gpus_;
};

} // namespace tutti::launcher
