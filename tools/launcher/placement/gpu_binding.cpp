#include "launcher/placement/gpu_binding.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "os/cpu/hardware.hpp"
#include "os/descriptor.hpp"
#include "os/system.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

namespace tutti::launcher {
namespace {

/// Only a driver knows which devices a cgroup and the variables leave, and it must not be started in a daemon.
std::string run_tutti_gpus(const std::vector<std::string>& environment) {
    constexpr std::chrono::seconds patience(60);
    os::Pipe pipe = os::make_pipe();
    const pid_t child = os::start_process({.executable = os::install_prefix() + "/bin/tutti",
                                           .arguments = {"tutti", "gpus"},
                                           .environment = environment,
                                           .streams = {STDIN_FILENO, pipe.writer.get(), pipe.writer.get()},
                                           .dies_with_parent = true});
    pipe.writer = {};
    std::string output;
    const os::Deadline deadline = os::Clock::now() + patience;
    std::array<char, 4096> piece{};
    for (ssize_t bytes = -1; bytes != 0;) {
        if (!os::wait_for(pipe.reader.get(), POLLIN, deadline) && os::Clock::now() >= deadline) {
            ::kill(child, SIGKILL);
            fail(ErrorClass::other, "--gpu-bind: the GPU driver on {} has not answered for {} s", os::host_name(),
                 patience.count());
        }
        bytes = ::read(pipe.reader.get(), piece.data(), piece.size());
        output.append(piece.data(), std::max<ssize_t>(bytes, 0));
    }
    if (int status = 0; ::waitpid(child, &status, 0) != child || status != 0)
        fail(ErrorClass::other, "--gpu-bind cannot list the GPUs of {}: {}", os::host_name(),
             output.substr(0, output.find('\n')));
    return output;
}

std::vector<Gpu> visible_gpus(const std::vector<std::string>& environment) {
    const std::string output = run_tutti_gpus(environment);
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
