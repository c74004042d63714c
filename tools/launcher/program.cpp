#include "launcher/program.hpp"

#include "base/text.hpp"
#include "launcher/hosts/allocation.hpp"
#include "launcher/hosts/slingshot.hpp"
#include "os/system.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace tutti::launcher {
namespace {

std::string resolve(std::string_view folder, std::string_view path) {
    return path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", folder, path);
}

bool has_type(const std::string& path, mode_t type) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type;
}

void check_architecture(const runtime::Program& program) {
    if (!program.architecture.empty() && program.architecture != os::machine_name())
        fail(ErrorClass::spawn, "cannot run '{}' on a host of kind '{}': this one is {}", program.command,
             program.architecture, os::machine_name());
}

/// A bare name is looked for in the search path and PATH. After those, any name is looked for in the folder that the
/// program will run in, and in the one that it was started from.
std::string find_executable(const runtime::JobPlan& job, const runtime::Program& program, const os::ProcessPlan& plan) {
    const bool is_bare = program.command.find('/') == std::string::npos;
    const std::string_view path = runtime::get_variable(plan.environment, "PATH");
    const std::string searched = fmt::format("{}:{}", program.search_path, path.empty() ? "/usr/bin:/bin" : path);
    std::vector<std::string_view> folders = split(is_bare ? searched : program.search_path, ":");
    folders.insert(folders.end(), {plan.directory, job.directory});
    std::string reason = is_bare ? "not found in PATH or the working directory" : "No such file or directory";
    for (const std::string_view folder : folders) {
        std::string candidate = resolve(resolve(job.directory, folder), program.command);
        if (has_type(candidate, S_IFREG) && ::access(candidate.c_str(), X_OK) == 0)
            return candidate;
        if (::access(candidate.c_str(), F_OK) == 0)
            reason = fmt::format("Permission denied: {} is not an executable file", candidate);
    }
    fail(ErrorClass::spawn, "cannot run '{}': {}", program.command, reason);
}

/// Text with no #! line, which a shell would run itself.
bool is_bare_script(const std::string& path) {
    std::array<char, 256> buffer{};
    std::ifstream file(path);
    file.read(buffer.data(), buffer.size());
    const std::string_view start(buffer.data(), static_cast<std::size_t>(file.gcount()));
    return !start.empty() && !start.starts_with("#!") && !start.starts_with("\177ELF") && start.find('\0') == npos;
}

runtime::Environment environment_for(const runtime::JobPlan& job, const runtime::Program& program) {
    runtime::Environment environment = job.environment;
    take_node_variables(environment);
    borrow_vni(environment);
    if (!program.directory.empty())
        runtime::set_variable(environment, "PWD=" + resolve(job.directory, program.directory));
    runtime::set_variables(environment, program.environment);
    return environment;
}

} // namespace

os::ProcessPlan prepare_program(const runtime::JobPlan& job, const runtime::Program& program) {
    check_architecture(program);
    os::ProcessPlan plan{.arguments = {program.command},
                         .environment = environment_for(job, program),
                         .directory = job.directory,
                         .dies_with_parent = true};
    plan.arguments.insert(plan.arguments.end(), program.arguments.begin(), program.arguments.end());
    if (!program.directory.empty())
        plan.directory = resolve(job.directory, program.directory);
    if ((!program.directory.empty() || plan.directory != os::current_directory()) && !has_type(plan.directory, S_IFDIR))
        fail(ErrorClass::spawn, "cannot run '{}' in '{}': no such directory", program.command,
             program.directory.empty() ? plan.directory : program.directory);
    runtime::substitute_libraries(plan.environment);
    plan.executable = find_executable(job, program, plan);
    if (is_bare_script(plan.executable)) {
        plan.arguments.front() = std::exchange(plan.executable, "/bin/sh");
        plan.arguments.insert(plan.arguments.begin(), plan.executable);
    }
    // Staying needs no right to enter the folder, which a user may lack after su.
    if (plan.directory == os::current_directory())
        plan.directory.clear();
    return plan;
}

} // namespace tutti::launcher
