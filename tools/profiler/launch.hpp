#pragma once

#include "profiler/analysis/analysis.hpp"
#include "profiler/options.hpp"

namespace tutti::profiler {

/// Blocks the signals that belong to the job, and gives a descriptor to read them from. Call it before any thread
/// starts.
os::Descriptor take_signals();

/// Runs the job under mpiexec, with analysers beside it, and returns its exit status once they have read everything.
int run_job(const Options& options, const os::Descriptor& signals, Analysis& analysis);

} // namespace tutti::profiler
