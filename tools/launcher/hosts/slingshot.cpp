#include "launcher/hosts/slingshot.hpp"

#include "base/text.hpp"
#include "launcher/hosts/allocation.hpp"
#include "os/net/local_socket.hpp"
#include "os/process.hpp"
#include "os/procfs.hpp"
#include "os/system.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace tutti::launcher {
namespace {

// Both have the same random value: one in the step's tasks, and one in the ranks.
constexpr std::string_view holder_variable = "TUTTI_HOLDS_VNI";
constexpr std::string_view borrower_variable = "TUTTI_BORROWS_VNI";
constexpr std::string_view ready = "holding";
constexpr std::chrono::seconds patience(60);

bool is_for_slingshot(const std::string& entry) {
    return entry.starts_with("SLINGSHOT_");
}

runtime::Environment environment_of_holder(std::string_view mark) {
    const std::string entry = fmt::format("{}={}", holder_variable, mark);
    for (const pid_t process : os::list_processes())
        if (runtime::Environment found = os::environment_of(process); std::ranges::count(found, entry) > 0)
            return found;
    return {};
}

} // namespace

std::string hold_vni(runtime::JobPlan& plan) {
    const runtime::Environment environment = os::current_environment();
    if (plan.hosts.size() < 2 || runtime::get_variable(environment, "SLURM_JOB_ID").empty() ||
        ::access("/sys/class/cxi", F_OK) != 0)
        return {};
    const std::string mark = fmt::format("{:x}", os::random_bits());
    // The tasks end when their input does.
    auto [own, theirs] = os::socket_pair();
    os::start_process({.executable = "/bin/sh",
                       .arguments = idle_step(plan.hosts, fmt::format("exec env {}={} sh -c 'echo {}; exec cat'",
                                                                      holder_variable, mark, ready)),
                       .environment = environment,
                       .streams = {theirs.get(), theirs.get(), theirs.get()},
                       .has_own_session = true});
    theirs = {};
    std::string output;
    const os::Deadline deadline = os::Clock::now() + patience;
    for (os::Descriptor none; std::cmp_less(std::ranges::count(split(output, "\n"), ready), plan.hosts.size());)
        if ((!os::wait_for(own.get(), POLLIN, deadline) && os::Clock::now() >= deadline) ||
            os::receive_some(own, output, none) < 0)
            return fmt::format("tutti: srun gives the job no VNI for Slingshot: {}\n",
                               output.empty() ? "it does not answer" : output.substr(0, output.find('\n')));
    own.release();
    runtime::set_variable(plan.environment, fmt::format("{}={}", borrower_variable, mark));
    return {};
}

void borrow_vni(runtime::Environment& environment) {
    const std::string mark(runtime::get_variable(environment, borrower_variable));
    if (mark.empty())
        return;
    const runtime::Environment holder = environment_of_holder(mark);
    std::erase_if(environment, is_for_slingshot);
    std::ranges::copy_if(holder, std::back_inserter(environment), is_for_slingshot);
}

} // namespace tutti::launcher
