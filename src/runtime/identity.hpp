#pragma once

#include "runtime/job.hpp"

namespace tutti::runtime {

/// Claims the rank that a launcher started this process for or, if there is none, makes a job of one. If it can do
/// neither, it says why and ends the process.
std::pair<ProcessName, NodeShare> find_identity();

/// Starts mpiexec in one of its roles as a helper, in which it leaves no child of this process. With no `cpus`, it has
/// this thread's.
void run_launcher(std::vector<std::string> arguments, std::vector<int> inherited, os::CpuList cpus = {});

/// Starts a launcher that serves a job of one, and ends after it and what it spawns. Returns the connection to it.
std::unique_ptr<registry::Proxy> start_helper(ProcessName self, const memory::SharedArena& arena);

/// Asks a launcher for its job's arena.
NodeShare receive_share(registry::Proxy& launcher, bool is_holding);

} // namespace tutti::runtime
