#include "launcher/capture.hpp"

#include "base/error.hpp"
#include "os/descriptor.hpp"
#include "os/net/local_socket.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace tutti::launcher {

std::string capture_output(std::vector<std::string> words, const std::vector<std::string>& environment) {
    constexpr std::chrono::seconds patience(60);
    const std::string command = fmt::format("{} {}", words.at(0), words.at(1));
    words.insert(words.begin(), {"sh", "-c", "exec \"$@\" </dev/null", "sh"});
    os::Pipe pipe = os::make_pipe();
    const pid_t child = os::start_process({.executable = "/bin/sh",
                                           .arguments = std::move(words),
                                           .environment = environment,
                                           .streams = {STDIN_FILENO, pipe.writer.get(), pipe.writer.get()},
                                           .dies_with_parent = true});
    pipe.writer = {};
    std::string output;
    const os::Deadline deadline = os::Clock::now() + patience;
    for (os::Descriptor none; os::receive_some(pipe.reader, output, none) >= 0;) {
        if (!os::wait_for(pipe.reader.get(), POLLIN, deadline) && os::Clock::now() >= deadline) {
            ::kill(child, SIGKILL);
            fail(ErrorClass::other, "`{}` on {} has not answered for {} s", command, os::host_name(), patience.count());
        }
    }
    if (int status = 0; ::waitpid(child, &status, 0) != child || status != 0)
        fail(ErrorClass::other, "`{}` has failed on {}: {}", command, os::host_name(),
             output.substr(0, output.find('\n')));
    return output;
}

} // namespace tutti::launcher
