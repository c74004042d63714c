#include "launcher/daemon.hpp"

#include "launcher/keeper.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;

os::Descriptor copy_of(int stream) {
    return os::Descriptor::checked(::fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "use the standard streams");
}

/// Puts pipes in place of the standard streams, so that the daemon treats them as mpiexec does its own.
Launcher::StandardStreams replace_standard_streams(bool output_is_terminal) {
    os::Pipe input = os::make_pipe();
    os::Pipe output = output_is_terminal ? os::make_terminal() : os::make_pipe();
    os::Pipe errors = os::make_pipe();
    ::dup2(input.reader.get(), STDIN_FILENO);
    ::dup2(output.writer.get(), STDOUT_FILENO);
    ::dup2(errors.writer.get(), STDERR_FILENO);
    // A rank expects its input to block. The output must not, since this process is also its reader.
    ::fcntl(STDIN_FILENO, F_SETFL, 0);
    ::fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    ::fcntl(STDERR_FILENO, F_SETFL, O_NONBLOCK);
    return {std::move(input.writer), std::move(output.reader), std::move(errors.reader)};
}

} // namespace

int serve_as_daemon() {
    if (::isatty(STDIN_FILENO))
        fail(ErrorClass::arg, "{} is for mpiexec to start, through an agent that gives it no terminal", daemon_name);
    os::Descriptor signals = fork_from_keeper();
    return serve_under(std::move(signals), Link(Link::End::daemon, copy_of(STDIN_FILENO), copy_of(STDOUT_FILENO)),
                       [](Launcher&) {});
}

int serve_under(os::Descriptor signals, Link parent, const std::function<void(Launcher&)>& prepare) {
    const auto self = wire::decode<Welcome>(parent.await(os::Clock::now() + 60s).body);
    const os::Descriptor agents_errors = copy_of(STDERR_FILENO);
    try {
        Launcher launcher(std::move(signals), self, std::move(parent),
                          replace_standard_streams(self.output_is_terminal));
        prepare(launcher);
        return launcher.run();
    } catch (const std::exception&) {
        ::dup2(agents_errors.get(), STDERR_FILENO);
        throw;
    }
}

} // namespace tutti::launcher
