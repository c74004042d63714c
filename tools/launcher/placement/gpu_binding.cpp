#include "launcher/placement/gpu_binding.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "launcher/capture.hpp"
#include "os/cpu/hardware.hpp"
#include "os/system.hpp"

#include <algorithm>
#include <map>

namespace tutti::launcher {
namespace {

/// Only a driver knows which devices a cgroup and the variables leave, and it must not be started in a daemon.
std::vector<Gpu> visible_gpus(const std::vector<std::string>& environment) {
    const std::string output = capture_output({os::install_prefix() + "/bin/tutti", "gpus"}, environment);
    std::vector<Gpu> gpus;
    for (const std::string_view line : split(output, "\n")) {
        // A driver may have printed lines of its own.
        const std::vector<std::string_view> words = split(line, " ");
        if (words.size() < 3 || words[0].find("_VISIBLE_DEVICES=") == std::string_view::npos)
            continue;
        const std::string bus_id(words[1]);
        gpus.push_back(
            {std::string(words[0]), bus_id, std::string(words[2].begin(), line.end()), os::cpus_near(bus_id)});
    }
    if (gpus.empty())
        fail(ErrorClass::other, "--gpu-bind finds no GPU on {}; `tutti doctor` there shows what is visible",
             os::host_name());
    return gpus;
}

} // namespace

std::vector<Gpu> choose_gpus(std::span<const os::ProcessPlan* const> plans, const Placement& placement) {
    std::map<const os::ProcessPlan*, std::vector<Gpu>> visible;
    for (const os::ProcessPlan* plan : plans)
        if (!visible.contains(plan))
            visible[plan] = visible_gpus(plan->environment);

    std::vector<Gpu> chosen(plans.size());
    std::map<std::string, Count> ranks_on;
    // Those that find one near them choose first.
    for (const bool must_be_near : {true, false}) {
        for (int slot = 0; slot < std::ssize(plans); ++slot) {
            const std::vector<Gpu>& gpus = visible[plans[slot]];
            const Count fair_share = divide_rounding_up(std::ssize(plans), std::ssize(gpus));
            const auto suits = [&](const Gpu& gpu) {
                return ranks_on[gpu.selector] < fair_share &&
                       std::ranges::find_first_of(gpu.cpus, placement.place_of(slot)) != gpu.cpus.end();
            };
            const Gpu& best = *std::ranges::min_element(
                gpus, {}, [&](const Gpu& gpu) { return std::pair(!suits(gpu), ranks_on[gpu.selector]); });
            if (chosen[slot].selector.empty() && (suits(best) || !must_be_near)) {
                chosen[slot] = best;
                ++ranks_on[best.selector];
            }
        }
    }
    return chosen;
}

} // namespace tutti::launcher
