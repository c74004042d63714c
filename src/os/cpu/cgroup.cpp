#include "os/cpu/cgroup.hpp"

#include "base/text.hpp"
#include "os/descriptor.hpp"

#include <algorithm>
#include <climits>

namespace tutti::os {
namespace {

constexpr Count unlimited = INT64_MAX;

/// Reads "QUOTA PERIOD", where no quota is "max" or -1.
Count cpus_of_group(const std::string& folder, bool is_unified) {
    const std::string text = is_unified
                                 ? read_file(folder + "/cpu.max")
                                 : read_file(folder + "/cpu.cfs_quota_us") + read_file(folder + "/cpu.cfs_period_us");
    const auto words = split(text, " \n");
    const Count quota = words.size() == 2 ? parse_integer<Count>(words[0]).value_or(0) : 0;
    const Count period = quota > 0 ? parse_integer<Count>(words[1]).value_or(0) : 0;
    return period > 0 ? divide_rounding_up(quota, period) : unlimited;
}

Count memory_of_group(const std::string& folder, bool is_unified) {
    const std::string text = read_file(folder + (is_unified ? "/memory.max" : "/memory.limit_in_bytes"));
    return parse_integer<Count>(std::string_view(text).substr(0, text.find('\n'))).value_or(unlimited);
}

} // namespace

Cgroups Cgroups::of_this_process() {
    return {read_file("/proc/self/cgroup"), "/sys/fs/cgroup"};
}

int Cgroups::cpu_quota() const {
    return static_cast<int>(std::min<Count>(least_of("cpu", cpus_of_group), INT_MAX));
}

Count Cgroups::memory_limit() const {
    return least_of("memory", memory_of_group);
}

Count Cgroups::least_of(const std::string& controller, Reader& read) const {
    Count least = unlimited;
    for (const std::string_view line : split(memberships_, "\n")) {
        const std::size_t slash = line.find('/');
        const auto controllers = split(line.substr(0, slash), ":,");
        const bool is_unified = line.starts_with("0::");
        if (slash == std::string_view::npos || (!is_unified && std::ranges::count(controllers, controller) == 0))
            continue;
        std::string folder = is_unified ? mount_ : mount_ + "/" + controller;
        least = std::min(least, read(folder, is_unified));
        for (const std::string_view step : split(line.substr(slash), "/"))
            least = std::min(least, read(folder.append("/").append(step), is_unified));
    }
    return least;
}

} // namespace tutti::os
