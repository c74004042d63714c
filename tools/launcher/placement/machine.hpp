#pragma once

#include "launcher/options/rank_options.hpp"
#include "os/cpu/cpus.hpp"

namespace tutti::launcher {

/// The CPUs that this process may use, as the hardware groups them. hwloc is slower to load than a small job is to
/// start, so cores come from the kernel unless the machine has several NUMA nodes, or hwloc is told of another machine.
class Machine {
public:
    Machine();

    /// Keeps to some of the cores, by their places in parts(). Throws if one is not there.
    void keep_cores(const std::vector<std::int32_t>& chosen);

    const os::CpuList& cpus() const { return cpus_; }
    /// Neighbours come together, and none is empty. A level that the hardware lacks is one part.
    std::vector<os::CpuList> parts(Level level) const;
    /// False for one that HWLOC_SYNTHETIC or HWLOC_XMLFILE makes up, on which nothing can be bound.
    bool is_real() const { return is_real_; }
    /// What those variables say; empty for this machine.
    const std::string& description() const { return description_; }

private:
    std::vector<os::CpuList> cores() const;
    std::vector<os::CpuList> ask_hwloc(std::string_view kind) const;

    std::string description_;
    bool is_real_ = true;
    os::CpuList cpus_;
};

} // namespace tutti::launcher
