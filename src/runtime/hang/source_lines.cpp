#include "runtime/hang/source_lines.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace tutti::runtime {
namespace {

/// Empty if PATH has none. Relative folders are passed over, since the user did not ask for anything to be run.
std::string find_addr2line() {
    const char* folders = std::getenv("PATH");
    for (const std::string_view folder : split(folders ? folders : "/usr/bin", ":"))
        if (std::string path = fmt::format("{}/addr2line", folder); path[0] == '/' && ::access(path.c_str(), X_OK) == 0)
            return path;
    return {};
}

/// What the program prints by the deadline. Its environment is empty, so it asks no debuginfod server.
std::string output_of(const std::vector<std::string>& command, os::Deadline deadline) try {
    const auto nothing = os::Descriptor::checked(::open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
    os::Pipe pipe = os::make_pipe();
    const pid_t child = os::start_process({.executable = command.front(),
                                           .arguments = command,
                                           .streams = {nothing.get(), pipe.writer.get(), nothing.get()},
                                           .dies_with_parent = true});
    pipe.writer = {};
    std::string text;
    std::array<char, 4 * kib> piece{};
    for (ssize_t bytes = 0; os::wait_for(pipe.reader.get(), POLLIN, deadline) &&
                            (bytes = ::read(pipe.reader.get(), piece.data(), piece.size())) > 0;)
        text.append(piece.data(), static_cast<std::size_t>(bytes));
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    return text;
} catch (const Error&) {
    return {};
}

std::string name_of(const Site& site, std::string_view function, std::string_view line) {
    line = line.substr(0, line.find(" (discriminator"));
    if (parse_integer<int>(line.substr(line.rfind(':') + 1)).value_or(0) > 0)
        return std::string(line);
    const std::string offset = fmt::format("{}+{:#x}", site.file.substr(site.file.rfind('/') + 1), site.address);
    return function.empty() || function == "??" ? offset : fmt::format("{} ({})", function, offset);
}

} // namespace

void name_sites(std::map<Site, std::string>& names, std::chrono::seconds patience) {
    const std::string tool = find_addr2line();
    const os::Deadline deadline = os::Clock::now() + patience;
    for (auto next = names.begin(); next != names.end();) {
        const std::string& file = next->first.file;
        std::vector<std::string> command{tool, "--functions", "--demangle", "--basenames", "--exe=" + file};
        auto end = next;
        for (; end != names.end() && end->first.file == file; ++end)
            command.push_back(fmt::format("{:#x}", end->first.address));
        const std::string answer = tool.empty() || file.empty() ? "" : output_of(command, deadline);
        std::vector<std::string_view> lines = split(answer, "\n");
        lines.resize(2 * command.size());
        for (std::size_t at = 0; next != end; ++next, at += 2)
            next->second = file.empty() ? "" : name_of(next->first, lines[at], lines[at + 1]);
    }
}

} // namespace tutti::runtime
