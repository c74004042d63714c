#pragma once

#include <string>
#include <vector>

namespace tutti::os {

/// CPUs, by the kernel's numbers.
using CpuList = std::vector<int>;
/// The most that Linux can be built for.
inline constexpr int most_cpus = 8192;

/// Those in the affinity mask of a process, or else of this thread, ascending.
CpuList allowed_cpus(int pid = 0);
/// The `cpus` as cores: hardware threads that share a core are put together.
std::vector<CpuList> group_by_core(const CpuList& cpus);
/// How many CPUs' worth of time, rounded up, the cgroups allow; INT_MAX with no quota.
int cpu_quota();
/// How many processes can run at once on `cpus`: as many, or fewer under a quota, unless TUTTI_CPUS says otherwise.
int cpu_budget(const CpuList& cpus);

/// For example "0-3,8".
std::string as_ranges(const CpuList& cpus);

} // namespace tutti::os
