#include "os/cpus.hpp"

#include "base/numbers.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/descriptor.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <climits>

namespace tutti::os {
namespace {

/// Whether a list such as "0-3,8" holds `cpu`.
bool list_holds(std::string_view list, int cpu) {
    return std::ranges::any_of(split(list, ",\n"), [cpu](std::string_view range) {
        const auto ends = split(range, "-");
        return !ends.empty() && parse_integer<int>(ends.front()) <= cpu && cpu <= parse_integer<int>(ends.back());
    });
}

/// Reads "QUOTA PERIOD", where no quota is "max" or -1.
int cpus_in_quota(const std::string& text) {
    const auto words = split(text, " \n");
    const Count quota = words.size() == 2 ? parse_integer<Count>(words[0]).value_or(0) : 0;
    const Count period = quota > 0 ? parse_integer<Count>(words[1]).value_or(0) : 0;
    return period > 0 ? static_cast<int>(std::min<Count>(divide_rounding_up(quota, period), INT_MAX)) : INT_MAX;
}

int quota_of_group(const std::string& folder, bool is_unified) {
    return cpus_in_quota(is_unified
                             ? read_file(folder + "/cpu.max")
                             : read_file(folder + "/cpu.cfs_quota_us") + read_file(folder + "/cpu.cfs_period_us"));
}

} // namespace

CpuList allowed_cpus(int pid) {
    std::array<cpu_set_t, most_cpus / CPU_SETSIZE> mask{};
    if (::sched_getaffinity(pid, sizeof mask, mask.data()) != 0)
        return {0};
    const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
    CpuList cpus;
    for (int cpu = 0; cpus.size() < count; ++cpu)
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data()))
            cpus.push_back(cpu);
    return cpus;
}

std::vector<CpuList> group_by_core(const CpuList& cpus) {
    const bool has_threads = read_file("/sys/devices/system/cpu/smt/active").starts_with('1');
    std::vector<CpuList> cores;
    for (CpuList left = cpus; !left.empty();) {
        const int first = left.front();
        const std::string siblings =
            has_threads ? read_file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", first))
                        : "";
        const auto end =
            std::stable_partition(left.begin() + 1, left.end(), [&](int cpu) { return list_holds(siblings, cpu); });
        cores.emplace_back(left.begin(), end);
        left.erase(left.begin(), end);
    }
    return cores;
}

int cpu_quota() {
    return cpu_quota(read_file("/proc/self/cgroup"), "/sys/fs/cgroup");
}

int cpu_quota(const std::string& memberships, const std::string& mount) {
    int least = INT_MAX;
    for (const std::string_view line : split(memberships, "\n")) {
        const std::size_t slash = line.find('/');
        const auto controllers = split(line.substr(0, slash), ":,");
        const bool is_unified = line.starts_with("0::");
        if (slash == std::string_view::npos || (!is_unified && std::ranges::count(controllers, "cpu") == 0))
            continue;
        // Every ancestor's quota binds too.
        std::string folder = is_unified ? mount : mount + "/cpu";
        least = std::min(least, quota_of_group(folder, is_unified));
        for (const std::string_view step : split(line.substr(slash), "/"))
            least = std::min(least, quota_of_group(folder.append("/").append(step), is_unified));
    }
    return least;
}

int cpu_budget(const CpuList& cpus) {
    return static_cast<int>(settings().cpus > 0 ? settings().cpus : std::min<Count>(std::ssize(cpus), cpu_quota()));
}

} // namespace tutti::os
