#pragma once

#include "launcher/placement/cpu_claims.hpp"
#include "launcher/placement/machine.hpp"

#include <span>

namespace tutti::launcher {

/// The CPUs of a job's ranks on this node. While it lives, other jobs keep off them.
class Placement {
public:
    /// `threads` has an entry for each of the `ranks`: how many it will run, or 0 if that is not known.
    Placement(const BindingPolicy& policy, std::span<const int> ranks, std::span<const int> threads);

    /// What to bind the rank in a slot to. Empty to leave it as it is.
    os::CpuList cpus_of(int slot) const;
    /// What was chosen for it, also on a machine that is made up.
    const os::CpuList& place_of(int slot) const { return places_.at(static_cast<std::size_t>(slot)); }
    /// For example "is bound to CPUs 0-3,8".
    std::string describe(int slot) const;

private:
    Machine machine_;
    CpuClaims claims_{machine_.description()};
    std::vector<os::CpuList> places_;
};

} // namespace tutti::launcher
