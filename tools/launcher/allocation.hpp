#pragma once

#include "launcher/environment.hpp"
#include "launcher/host_list.hpp"

#include <optional>

namespace tutti::launcher {

/// The hosts and slots that Slurm or PBS has granted, if this is inside one of their jobs.
std::optional<HostList> read_allocation(const Environment& environment);

} // namespace tutti::launcher
