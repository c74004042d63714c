#include "tutti/run.hpp"

#include "base/error.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "runtime/environment.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace tutti::command {
namespace {

constexpr int not_executable = 126;
constexpr int not_found = 127;

} // namespace

int run_on_tutti(std::vector<std::string> command) {
    if (!command.empty() && command.front() == "--")
        command.erase(command.begin());
    if (command.empty())
        fail(ErrorClass::arg, "run needs a program, as in: srun tutti run ./solver input.txt");
    runtime::Environment environment = os::current_environment();
    runtime::substitute_libraries(environment);
    const std::vector<char*> arguments = os::as_argv(command);
    const std::vector<char*> variables = os::as_argv(environment);
    ::execvpe(arguments[0], arguments.data(), variables.data());
    // Like mpiexec and srun, it looks for a bare name in the working directory too.
    if (errno == ENOENT && command[0].find('/') == std::string::npos)
        ::execve(arguments[0], arguments.data(), variables.data());
    const int cause = errno;
    std::fprintf(stderr, "tutti: cannot run '%s': %s\n", arguments[0], std::strerror(cause));
    return cause == ENOENT ? not_found : not_executable;
}

} // namespace tutti::command
