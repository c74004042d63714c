#include "profiler/launch.hpp"

#include "os/net/local_socket.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "runtime/environment.hpp"

#include <sched.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace tutti::profiler {
namespace {

using runtime::ProfilerClient;
using runtime::ProfilerId;

ProfilerId draw_id(const Options& options) {
    const ProfilerId bits = os::random_bits() | 2 * runtime::tracing_bit;
    return options.trace_folder.empty() ? bits & ~runtime::tracing_bit : bits | runtime::tracing_bit;
}

os::Descriptor listen_for(ProfilerId id, ProfilerClient client) {
    return os::listen_locally(runtime::profiler_socket_name(id, runtime::root_daemon, client));
}

os::ProcessPlan plan_of(const Options& options, ProfilerId id) {
    os::ProcessPlan plan{.executable = os::install_prefix() + (options.own_rank ? "/bin/tutti" : "/bin/mpiexec"),
                         .arguments = {"mpiexec", "-n", std::to_string(options.ranks)},
                         .environment = os::current_environment(),
                         .dies_with_parent = true};
    if (options.own_rank)
        plan.arguments = {"tutti", "run", "--"};
    plan.arguments.insert(plan.arguments.end(), options.command.begin(), options.command.end());
    runtime::set_variable(plan.environment, fmt::format("{}={:x}", runtime::profiler_variable, id));
    return plan;
}

/// The other launcher has bound this process as it would the first rank, but it analyses all of the node's.
void use_any_cpu() {
    std::array<cpu_set_t, os::most_cpus / CPU_SETSIZE> all{};
    std::memset(all.data(), 0xff, sizeof all);
    ::sched_setaffinity(0, sizeof all, all.data());
}

} // namespace

os::Descriptor take_signals() {
    sigset_t signals{};
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2})
        ::sigaddset(&signals, signal);
    auto reader = os::Descriptor::checked(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals");
    // A write that fails then gives an error.
    ::sigaddset(&signals, SIGPIPE);
    ::sigaddset(&signals, SIGXFSZ);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
    std::signal(SIGCHLD, SIG_DFL); // If it were ignored, mpiexec would leave no status.
    return reader;
}

void become_rank(const Options& options) {
    const os::ProcessPlan plan = plan_of(options, draw_id(options));
    ::execve(plan.executable.c_str(), os::as_argv(plan.arguments).data(), os::as_argv(plan.environment).data());
    fail_with_errno(ErrorClass::other, "cannot run " + plan.executable);
}

Root::Root(const Options& options, const os::Descriptor& signals, Node::Relay trace)
    : options_(options), signals_(signals), id_(draw_id(options)),
      launcher_listener_(listen_for(id_, ProfilerClient::launcher)),
      node_(runtime::root_daemon, {listen_for(id_, ProfilerClient::thread), listen_for(id_, ProfilerClient::child)},
            {static_cast<std::int32_t>(options.ratio * 1e6), !options.trace_folder.empty()}, clock_, std::move(trace)) {
}

Report Root::report() {
    auto [extent, summary] = node_.conclude({});
    return make_report(extent, std::move(summary), {options_.command});
}

Report Root::run() {
    start();
    serve();
    auto [extent, summary] = node_.conclude({.is_last = true});
    launcher_ = {};
    while (!has_child_ended())
        os::wait_for(signals_.get(), POLLIN, os::never);
    return make_report(extent, std::move(summary), {options_.command, exit_status_});
}

void Root::start() {
    os::ProcessPlan plan = plan_of(options_, id_);
    plan.open_file_limit = os::raise_open_file_limit();
    child_ = os::start_process(plan);
    if (options_.own_rank)
        use_any_cpu();
}

void Root::serve() {
    while (!has_child_ended() && !(launcher_ && os::wait_for(launcher_.get(), POLLIN, os::Clock::now()))) {
        // A report that is made meanwhile may change what there is to watch.
        node_.serve({{signals_.get(), POLLIN}, {launcher_listener_.get(), POLLIN}, {launcher_.get(), POLLIN}},
                    os::Clock::now() + std::chrono::seconds(1));
        // A launcher that a rank starts finds nobody here, and runs its job without a profiler.
        if (launcher_listener_ && (launcher_ = os::accept_locally(launcher_listener_)))
            launcher_listener_ = {};
    }
    launcher_listener_ = {};
}

/// The job decides what a signal means, and the profiler lives on to report it.
bool Root::has_child_ended() {
    for (signalfd_siginfo info{}; !exit_status_ && ::read(signals_.get(), &info, sizeof info) > 0;)
        if (info.ssi_signo != SIGCHLD)
            ::kill(child_, static_cast<int>(info.ssi_signo));
    if (int status = 0; !exit_status_ && ::waitpid(child_, &status, WNOHANG) != 0)
        exit_status_ = os::exit_code_of(status);
    return exit_status_.has_value();
}

} // namespace tutti::profiler
