#include "launcher/worlds.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "bootstrap/world.hpp"

#include <algorithm>

namespace tutti::launcher {

void partition_worlds(JobId job, const bootstrap::JobPlan& plan, std::vector<os::ProcessPlan>& apps) {
    constexpr std::string_view variable = "TUTTI_PARTITION_WORLDS";
    const std::string_view for_all = bootstrap::get_variable(plan.environment, variable);
    const auto asks = [&](const bootstrap::Program& program) {
        const std::string_view own = bootstrap::get_variable(program.environment, variable);
        return (own.empty() ? for_all : own) == "1";
    };
    if (std::ranges::none_of(plan.programs, asks))
        return;
    bootstrap::RankRange world;
    for (std::size_t app = 0; app < apps.size(); ++app) {
        world = {world.first + world.size, plan.programs[app].count};
        bootstrap::set_variable(apps[app].environment,
                                fmt::format("{}={}", bootstrap::world_variable, bootstrap::world_text(job, world)));
    }
}

void renumber_in_world(bootstrap::Environment& environment, ProcessName process, const bootstrap::NodeShare& share) {
    const auto world = bootstrap::parse_world(bootstrap::get_variable(environment, bootstrap::world_variable), process);
    if (!world)
        return;
    const auto slots_below = [&](int rank) {
        int slots = 0;
        while (slots < share.size() && share.rank_at(slots) < rank)
            ++slots;
        return slots;
    };
    const auto set_each = [&](std::string_view names, int value) {
        for (const std::string_view name : split(names, " "))
            bootstrap::set_variable(environment, fmt::format("{}={}", name, value));
    };
    const int first_slot = slots_below(world->first);
    set_each("OMPI_COMM_WORLD_SIZE PMI_SIZE", world->size);
    set_each("OMPI_COMM_WORLD_RANK PMI_RANK", process.rank - world->first);
    set_each("OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS", slots_below(world->first + world->size) - first_slot);
    set_each("OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID", share.slot_of(process.rank) - first_slot);
}

} // namespace tutti::launcher
