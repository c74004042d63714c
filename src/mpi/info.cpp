#include "mpi/info.hpp"

#include "bootstrap/job.hpp"
#include "os/system.hpp"

namespace tutti::mpi {

Info* Info::make_predefined(Index index) {
    return index == static_cast<Index>(PredefinedInfo::mpi_info_env) ? new Info(describe_launch()) : nullptr;
}

Hints describe_launch(std::vector<std::string> command_line) {
    Hints hints;
    if (!command_line.empty())
        hints.set("command", command_line.front());
    hints.set("maxprocs", std::to_string(bootstrap::Job::current().size()));
    hints.set("host", os::host_name());
    hints.set("arch", os::machine_name());
    hints.set("wdir", os::current_directory());
    return hints;
}

} // namespace tutti::mpi
