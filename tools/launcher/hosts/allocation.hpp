#pragma once

#include "launcher/hosts/host_list.hpp"
#include "runtime/environment.hpp"

#include <optional>

namespace tutti::launcher {

/// The hosts and slots that Slurm or PBS has granted, if this is inside one of their jobs. Where srun has started
/// several launchers, each has its own host alone.
std::optional<HostList> read_allocation(const runtime::Environment& environment);
/// Inside a Slurm job, the words of a launch agent that starts a step with srun. Otherwise none.
std::vector<std::string> allocation_agent(const runtime::Environment& environment);

} // namespace tutti::launcher
