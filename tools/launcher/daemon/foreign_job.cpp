#include "launcher/daemon/foreign_job.hpp"

#include "launcher/daemon/daemon.hpp"
#include "launcher/hosts/allocation.hpp"
#include "launcher/launcher.hpp"
#include "launcher/supervision/reaper.hpp"
#include "os/countdown.hpp"
#include "os/net/local_socket.hpp"
#include "os/system.hpp"
#include "runtime/pmi/commission.hpp"

#include <sys/signalfd.h>

namespace tutti::launcher {
namespace {

using runtime::foreign::Commission;

Commission receive_commission(const os::Descriptor& socket) {
    std::string bytes;
    for (os::Descriptor passed; os::receive_some(socket, bytes, passed) >= 0;)
        os::wait_for(socket.get(), POLLIN, os::never);
    if (!bytes.starts_with(wire::encode(registry::protocol_version)))
        fail(ErrorClass::arg, "{} is for the library of the same version of Tutti alone",
             runtime::foreign::daemon_option);
    return wire::decode<Commission>(bytes);
}

/// What the other launcher sends to a rank's process group is meant for the rank, which may need time to act on it.
void hear_only_of_children(const os::Descriptor& signals) {
    sigset_t set{};
    ::sigfillset(&set);
    ::sigprocmask(SIG_BLOCK, &set, nullptr);
    ::sigemptyset(&set);
    ::sigaddset(&set, SIGCHLD);
    ::signalfd(signals.get(), &set, 0);
}

void prepare(Launcher& launcher, const Commission& commission) {
    launcher.node().expect_foreign_job(commission.census.job, os::Descriptor(commission.listener), commission.ranks);
    for (const auto& [node, socket] : commission.links)
        if (node > commission.node)
            launcher.neighbours().expect(node, os::Descriptor(socket));
}

/// Whether every rank here finishes within a moment, and none is this daemon's own child.
bool await_finish(Node& node) {
    for (os::Countdown countdown(std::chrono::seconds(2)); !countdown.has_run_out(); ::poll(nullptr, 0, 10)) {
        bool is_needed = false;
        bool is_finished = true;
        node.for_each_job([&](HostedJob& job) {
            is_needed |= job.is_failing() || (!job.is_foreign() && job.running() > 0);
            for (int slot = 0; job.is_foreign() && slot < job.slots(); ++slot)
                is_finished &= job.phase(job.share().rank_at(slot)) == runtime::Phase::finished;
        });
        if (is_needed || is_finished)
            return !is_needed;
    }
    return false;
}

/// The other launcher kills a daemon once the ranks of its node have left by _exit. The link to it is no failure if the
/// ranks here are only a little behind those, so they must not die with this daemon meanwhile.
int run_daemon(Launcher& launcher, const Commission& commission) try {
    prepare(launcher, commission);
    return launcher.run();
} catch (const Error&) {
    if (await_finish(launcher.node()))
        return 0;
    // If the job has failed, that launcher is ending it, and the cause has been told.
    bool has_failed = false;
    launcher.node().for_each_job([&](HostedJob& job) { has_failed |= job.is_foreign() && job.is_failing(); });
    if (!has_failed)
        throw;
    return 1;
}

} // namespace

int serve_foreign_job(const os::Descriptor& socket) {
    os::Descriptor signals = fork_as_helper();
    hear_only_of_children(signals);
    const Commission commission = receive_commission(socket);
    std::vector<int> inherited{socket.get(), signals.get(), commission.listener};
    for (const auto& link : commission.links)
        inherited.push_back(link.socket);
    close_all_but(inherited);
    if (commission.node != root_daemon) {
        os::Descriptor parent(commission.links.at(0).socket);
        os::Descriptor copy = parent.duplicate();
        return serve_under(std::move(signals), DaemonLink(DaemonLink::End::daemon, std::move(parent), std::move(copy)),
                           [&](Launcher& launcher) { return run_daemon(launcher, commission); });
    }
    Launcher launcher(std::move(signals));
    prepare(launcher, commission);
    const runtime::Environment environment = os::current_environment();
    launcher.supervisor().adopt_foreign(commission.census.job, {.environment = environment,
                                                                .hosts = commission.hosts,
                                                                .layout = commission.census.layout,
                                                                .agent = allocation_agent(environment)});
    return launcher.run();
}

} // namespace tutti::launcher
