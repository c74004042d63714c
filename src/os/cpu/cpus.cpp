#include "os/cpu/cpus.hpp"

#include "base/numbers.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/cpu/cgroup.hpp"
#include "os/descriptor.hpp"

#include <sched.h>

#include <algorithm>
#include <array>

namespace tutti::os {
namespace {

/// Whether a list such as "0-3,8" holds `cpu`.
bool list_holds(std::string_view list, int cpu) {
    return std::ranges::any_of(split(list, ",\n"), [cpu](std::string_view range) {
        const auto ends = split(range, "-");
        return !ends.empty() && parse_integer<int>(ends.front()) <= cpu && cpu <= parse_integer<int>(ends.back());
    });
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
    return Cgroups::of_this_process().cpu_quota();
}

int cpu_budget(const CpuList& cpus) {
    return static_cast<int>(settings().cpus > 0 ? settings().cpus : std::min<Count>(std::ssize(cpus), cpu_quota()));
}

std::string as_ranges(const CpuList& cpus) {
    std::string text;
    for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1)
            ++last;
        text += fmt::format("{}{}", text.empty() ? "" : ",", cpus[first]);
        if (last > first)
            text += fmt::format("-{}", cpus[last]);
    }
    return text;
}

} // namespace tutti::os
