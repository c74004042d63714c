#pragma once

#include "launcher/placement/placement.hpp"
#include "os/process.hpp"

namespace tutti::launcher {

struct Gpu {
    /// The assignment that hides all others.
    std::string selector;
    std::string bus_id;
    std::string name;
    os::CpuList cpus;
};

/// The GPU of the rank in each slot: one near its CPUs where that overloads none. Each chooses among those that its
/// environment shows. Throws if that shows none.
std::vector<Gpu> choose_gpus(std::span<const os::ProcessPlan* const> plans, const Placement& placement);

} // namespace tutti::launcher
