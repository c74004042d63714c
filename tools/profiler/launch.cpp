#include "profiler/launch.hpp"

#include "os/net/local_socket.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "profiler/analysis/analyser.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace tutti::profiler {
namespace {

pid_t start_mpiexec(const Options& options, const std::string& socket_name) {
    os::ProcessPlan plan{.executable = os::install_prefix() + "/bin/mpiexec",
                         .arguments = {"mpiexec", "-n", std::to_string(options.ranks)},
                         .environment = os::current_environment(),
                         .open_file_limit = os::raise_open_file_limit(),
                         .dies_with_parent = true};
    plan.arguments.insert(plan.arguments.end(), options.command.begin(), options.command.end());
    const std::string assignment = fmt::format("{}=", profile::profiler_variable);
    std::erase_if(plan.environment, [&](const std::string& variable) { return variable.starts_with(assignment); });
    plan.environment.push_back(assignment + socket_name);
    return os::start_process(plan);
}

/// The job decides what a signal means, and the profiler lives on to report it.
void pass_signals_on(const os::Descriptor& signals, pid_t mpiexec) {
    for (signalfd_siginfo info{}; ::read(signals.get(), &info, sizeof info) > 0;)
        if (info.ssi_signo != SIGCHLD)
            ::kill(mpiexec, static_cast<int>(info.ssi_signo));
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

int run_job(const Options& options, const os::Descriptor& signals, Analysis& analysis) {
    const std::string name = fmt::format("profiler.{:016x}{}", os::random_bits(),
                                         options.trace_folder.empty() ? "" : profile::tracing_suffix);
    const os::Descriptor listener = os::listen_locally(name);
    std::vector<std::unique_ptr<Analyser>> analysers(static_cast<std::size_t>(options.analysers()));
    for (auto& analyser : analysers)
        analyser = std::make_unique<Analyser>(analysis);

    const pid_t mpiexec = start_mpiexec(options, name);
    int status = 0;
    std::size_t connections = 0;
    for (bool is_running = true; is_running;) {
        std::array<pollfd, 2> watched{{{signals.get(), POLLIN}, {listener.get(), POLLIN}}};
        ::poll(watched.data(), watched.size(), -1);
        pass_signals_on(signals, mpiexec);
        is_running = ::waitpid(mpiexec, &status, WNOHANG) == 0;
        while (os::Descriptor socket = os::accept_locally(listener))
            analysers[connections++ % analysers.size()]->adopt(std::move(socket));
    }
    return os::exit_code_of(status);
}

} // namespace tutti::profiler
