#pragma once

#include "launcher/hosts/host_list.hpp"
#include "runtime/environment.hpp"

#include <optional>

namespace tutti::launcher {

/// The hosts and slots that Slurm, PBS, LSF or Grid Engine has granted, if this is inside one of their jobs. Where srun
/// has started several launchers, each has its own host alone.
std::optional<HostList> read_allocation(const runtime::Environment& environment);
/// The words of a launch agent that the scheduler knows of: srun, blaunch or qrsh. Otherwise none.
std::vector<std::string> allocation_agent(const runtime::Environment& environment);
/// The arguments for /bin/sh that run a script on each of a Slurm job's `hosts`, as one step beside any other.
std::vector<std::string> idle_step(const std::vector<std::string>& hosts, const std::string& script);
/// If so, no daemon can start another.
bool starts_only_from_first_host(const std::vector<std::string>& agent);

/// Whether schedulers set it differently on each node, as they do the visible GPUs.
bool is_node_variable(std::string_view name);
/// In a scheduler's job, replaces those of another node's environment with this process's.
void take_node_variables(runtime::Environment& environment);

} // namespace tutti::launcher
