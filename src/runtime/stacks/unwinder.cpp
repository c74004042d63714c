#include "runtime/stacks/unwinder.hpp"

#include "base/error.hpp"
#include "os/system.hpp"

#include <unistd.h>

namespace tutti::runtime {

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
    std::vector<Site> sites;
    for (auto& [site, name] : names) {
        sites.push_back(site);
        name = site.offset_text();
    }
    try {
        const Unwinder unwinder("sites", patience, wire::encode(sites));
        os::wait_for_child(unwinder.pid());
        for (std::size_t place = 0; std::string & name : unwinder.answer<std::vector<std::string>>())
            names.at(sites.at(place++)) = std::move(name);
    } catch (const Error&) { // The offsets will have to do.
    }
}

} // namespace tutti::runtime
