#include "launcher/worlds.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "bootstrap/world.hpp"

#include <algorithm>

namespace tutti::launcher {

void partition_worlds(JobId job, const bootstrap::JobPlan& plan, std::vector<os::ProcessPlan>& apps) {
    const auto asks = [](const os::ProcessPlan& app) {
        return get_variable(app.environment, "TUTTI_PARTITION_WORLDS") == "1";
    };
    if (std::ranges::none_of(apps, asks))
        return;
    bootstrap::RankRange world;
    for (std::size_t app = 0; app < apps.size(); ++app) {
        world = {world.first + world.size, plan.programs[app].count};
        set_variable(apps[app].environment,
                     fmt::format("{}={}", bootstrap::world_variable, bootstrap::world_text(job, world)));
    }
}

void renumber_in_world(Environment& environment, ProcessName process) {
    const auto world = bootstrap::parse_world(get_variable(environment, bootstrap::world_variable), process);
    if (!world)
        return;
    for (const std::string_view name :
         split("OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS PMI_SIZE", " "))
        set_variable(environment, fmt::format("{}={}", name, world->size));
    for (const std::string_view name :
         split("OMPI_COMM_WORLD_RANK OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID PMI_RANK", " "))
        set_variable(environment, fmt::format("{}={}", name, process.rank - world->first));
}

} // namespace tutti::launcher
