#include "runtime/dependencies.hpp"

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "os/descriptor.hpp"
#include "os/elf_file.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "runtime/environment.hpp"

#include <sys/wait.h>

#include <filesystem>

namespace tutti::runtime {
namespace {

/// This program's loader does the listing, as for ldd: the one that the binary names could be any program.
std::string ask_loader(const std::string& path) {
    const std::string loader = os::ElfFile::read("/proc/self/exe").value().interpreter;
    const auto output = os::make_memory_file();
    os::ProcessPlan plan{.executable = loader,
                         .arguments = {loader, path},
                         .environment = os::current_environment(),
                         .streams = {0, output.get(), output.get()}};
    substitute_libraries(plan.environment);
    set_variable(plan.environment, "LD_TRACE_LOADED_OBJECTS=1");
    int status = 0;
    ::waitpid(os::start_process(plan), &status, 0);
    std::string listing = os::read_file(path_of(output));
    if (status != 0)
        fail(ErrorClass::other, "the loader cannot load {}: {}", in_quotes(path),
             listing.substr(0, listing.find('\n')));
    return listing;
}

} // namespace

Dependencies list_dependencies(const std::string& path) {
    constexpr std::string_view arrow = " => ";
    const std::string listing = ask_loader(path);
    Dependencies dependencies;
    // A line is "NAME => PATH (ADDRESS)", "PATH (ADDRESS)" or "NAME => not found".
    for (std::string_view line : split(listing, "\t\n")) {
        const std::size_t name_end = line.find(arrow);
        if (line.ends_with(" => not found")) {
            dependencies.missing.emplace_back(line.substr(0, name_end));
            continue;
        }
        dependencies.asked_for.emplace_back(line.substr(0, std::min(name_end, line.rfind(" (0x"))));
        line.remove_prefix(name_end == std::string_view::npos ? 0 : name_end + arrow.size());
        std::error_code is_no_file;
        if (const auto file = std::filesystem::canonical(line.substr(0, line.rfind(" (0x")), is_no_file); !is_no_file)
            dependencies.found.push_back(file);
    }
    return dependencies;
}

} // namespace tutti::runtime
