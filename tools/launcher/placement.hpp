#pragma once

#include "os/cpus.hpp"

namespace tutti::launcher {

enum class Binding {
    none,
    /// If the ranks fit, an equal share of the CPUs each, which leaves room for their threads.
    share,
    core,
};

/// The CPUs for each of `ranks` ranks, out of the `allowed` ones. An empty list leaves a rank unbound.
std::vector<os::CpuList> place_ranks(int ranks, Binding binding, const os::CpuList& allowed);

} // namespace tutti::launcher
