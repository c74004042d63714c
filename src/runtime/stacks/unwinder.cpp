#include "runtime/stacks/unwinder.hpp"

#include "base/error.hpp"
#include "os/system.hpp"

#include <unistd.h>

namespace tutti::runtime {
namespace {

/// If the unwinder fails, the names stay as they are.
template <typename Thing, typename Name>
void ask_for_names(std::string_view task, std::map<Thing, Name>& names, std::chrono::seconds patience) try {
    std::vector<Thing> things;
    things.reserve(names.size());
    for (const auto& [thing, name] : names)
        things.push_back(thing);
    if (things.empty())
        return;
    const Unwinder unwinder(task, patience, wire::encode(things));
    os::wait_for_child(unwinder.pid());
    for (std::size_t place = 0; Name & name : unwinder.answer<std::vector<Name>>())
        names.at(things.at(place++)) = std::move(name);
} catch (const Error&) {
    return;
}

} // namespace

os::ProcessPlan unwinder_plan(std::string_view task) {
    const std::string path = os::install_prefix() + "/lib/tutti/tutti-stacks";
    // The rest of the environment is for the ranks: it may preload libraries, or send libdw to a debuginfod server.
    os::ProcessPlan plan{.executable = path, .arguments = {path, std::string(task)}};
    if (const char* folders = std::getenv("LD_LIBRARY_PATH"))
        plan.environment.push_back(fmt::format("LD_LIBRARY_PATH={}", folders));
    return plan;
}

Unwinder::Unwinder(std::string_view task, std::chrono::seconds patience, std::string_view input)
    : output_(os::make_memory_file()) {
    const os::Descriptor request = os::make_memory_file();
    if (!os::write_all(request, input))
        fail_with_errno(ErrorClass::other, "cannot write the unwinder's input");
    os::ProcessPlan plan = unwinder_plan(task);
    plan.arguments.push_back(std::to_string(patience.count()));
    plan.streams = {request.get(), output_.get(), STDERR_FILENO};
    plan.dies_with_parent = true;
    pid_ = os::start_process(plan);
}

std::string Unwinder::output() const {
    return os::read_file(path_of(output_));
}

void name_sites(std::map<Site, std::string>& names, std::chrono::seconds patience) {
    for (auto& [site, name] : names)
        name = site.offset_text();
    ask_for_names("sites", names, patience);
}

void name_paths(std::map<CallPath, std::vector<Frame>>& names, std::chrono::seconds patience) {
    ask_for_names("paths", names, patience);
}

} // namespace tutti::runtime
