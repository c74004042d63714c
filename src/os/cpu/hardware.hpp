#pragma once

#include "os/cpu/cpus.hpp"

#include <array>
#include <string>
#include <string_view>

namespace tutti::os {

/// The kinds of hardware that processes can share, by hwloc's names, from the largest to the smallest.
inline constexpr std::array<std::string_view, 9> hardware_kinds{"Machine", "Package", "Die",  "NUMANode", "L3Cache",
                                                                "L2Cache", "L1Cache", "Core", "PU"};

/// For each of those kinds, the number within this node of the one instance that holds every CPU that this thread may
/// use, or one of the two values below.
using Placement = std::array<int, hardware_kinds.size()>;
inline constexpr int spread_over_several = -1;
inline constexpr int no_such_hardware = -2;

/// The first call loads hwloc and has it read the machine, which a program that never asks does not pay for.
Placement current_placement();
/// The same for other CPUs.
Placement placement_of(const CpuList& cpus);
/// The CPUs of each instance of one of those kinds, in hwloc's order, in which neighbours come together.
std::vector<CpuList> cpus_of_each(std::string_view kind);
/// The CPUs that a PCI device, such as 0000:3b:00.0, is attached to. Empty if that is not known.
CpuList cpus_near(const std::string& bus_id);
bool has_hwloc();

} // namespace tutti::os
