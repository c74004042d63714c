#include "launcher/placement/machine.hpp"

#include "base/error.hpp"
#include "os/cpu/hardware.hpp"
#include "os/descriptor.hpp"
#include "os/system.hpp"

#include <algorithm>
#include <cstdlib>

namespace tutti::launcher {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

bool has_several_numa_nodes() {
    return os::read_file("/sys/devices/system/node/has_cpu").find_first_of(",-") != std::string::npos;
}

} // namespace

Machine::Machine()
    : description_(variable("HWLOC_SYNTHETIC") + variable("HWLOC_XMLFILE")),
      is_real_(description_.empty() || variable("HWLOC_THISSYSTEM") == "1"),
      cpus_(is_real_ ? os::allowed_cpus() : os::cpus_of_each("Machine").at(0)) {}

void Machine::keep_cores(const std::vector<std::int32_t>& chosen) {
    const std::vector<os::CpuList> all = cores();
    cpus_.clear();
    for (const std::int32_t core : chosen) {
        if (core < 0 || core >= std::ssize(all))
            fail(ErrorClass::arg, "--cpu-set names core {}, but the last that {} allows is {}", core, os::host_name(),
                 all.size() - 1);
        cpus_.insert(cpus_.end(), all[core].begin(), all[core].end());
    }
    std::ranges::sort(cpus_);
    cpus_.erase(std::unique(cpus_.begin(), cpus_.end()), cpus_.end());
}

std::vector<os::CpuList> Machine::parts(Level level) const {
    std::vector<os::CpuList> found;
    switch (level) {
    case Level::hwthread:
        for (const os::CpuList& core : cores())
            for (const int cpu : core)
                found.push_back({cpu});
        break;
    case Level::core:
        found = cores();
        break;
    case Level::l1cache:
        found = ask_hwloc("L1Cache");
        break;
    case Level::l2cache:
        found = ask_hwloc("L2Cache");
        break;
    case Level::l3cache:
        found = ask_hwloc("L3Cache");
        break;
    case Level::numa:
        found = ask_hwloc("NUMANode");
        break;
    case Level::package:
        found = ask_hwloc("Package");
        break;
    case Level::unstated:
    case Level::machine:
        break;
    }
    return found.empty() ? std::vector<os::CpuList>{cpus_} : found;
}

std::vector<os::CpuList> Machine::cores() const {
    if (!description_.empty() || (has_several_numa_nodes() && os::has_hwloc()))
        for (const std::string_view kind : {"Core", "PU"})
            if (std::vector<os::CpuList> found = ask_hwloc(kind); !found.empty())
                return found;
    return os::group_by_core(cpus_);
}

std::vector<os::CpuList> Machine::ask_hwloc(std::string_view kind) const {
    std::vector<os::CpuList> found = os::cpus_of_each(kind);
    for (os::CpuList& part : found)
        std::erase_if(part, [this](int cpu) { return !std::ranges::binary_search(cpus_, cpu); });
    std::erase(found, os::CpuList());
    // Two kinds of memory beside the same cores are two NUMA nodes.
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

} // namespace tutti::launcher
