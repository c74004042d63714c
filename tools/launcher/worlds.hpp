#pragma once

#include "os/process.hpp"
#include "runtime/environment.hpp"
#include "runtime/job.hpp"
#include "runtime/protocol.hpp"

// mpiexec --partition-worlds: each of a job's programs has a world of its own.
namespace tutti::launcher {

/// Tells each of the plan's programs, as prepared in `apps`, the ranks of its world, if any of them asks for one.
/// Likewise those of the analyser.
void partition_worlds(JobId job, const runtime::JobPlan& plan, std::vector<os::ProcessPlan>& apps);
/// Follows announce_rank: where a process has such a world, makes the other launchers' variables speak of that one.
void renumber_in_world(runtime::Environment& environment, ProcessName process, const runtime::NodeShare& share);

} // namespace tutti::launcher
