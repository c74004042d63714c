#include "launcher/worlds.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/world.hpp"

#include <algorithm>

namespace tutti::launcher {

void partition_worlds(JobId job, const runtime::JobPlan& plan, std::vector<os::ProcessPlan>& apps) {
    constexpr std::string_view variable = "TUTTI_PARTITION_WORLDS";
    const std::string_view for_all = runtime::get_variable(plan.environment, variable);
    const auto asks = [&](const runtime::Program& program) {
        const std::string_view own = runtime::get_variable(program.environment, variable);
        return (own.empty() ? for_all : own) == "1";
    };
    if (std::ranges::none_of(plan.programs, asks))
        return;
    runtime::RankRange world;
    runtime::RankRange analyser;
    for (std::size_t app = 0; app < apps.size(); ++app) {
        world = {world.first + world.size, plan.programs[app].count};
        runtime::set_variable(apps[app].environment,
                              fmt::format("{}={}", runtime::world_variable, runtime::world_text(job, world)));
        if (runtime::get_variable(plan.programs[app].environment, runtime::analyser_variable) != "1")
            continue;
        if (analyser.size > 0)
            fail(ErrorClass::arg, "a job has one analyser, so give --analyser for one program");
        analyser = world;
    }
    for (std::size_t app = 0; analyser.size > 0 && app < apps.size(); ++app)
        runtime::set_variable(apps[app].environment,
                              fmt::format("{}={}", runtime::analyser_variable, runtime::world_text(job, analyser)));
}

void renumber_in_world(runtime::Environment& environment, ProcessName process, const runtime::NodeShare& share) {
    const auto world = runtime::parse_world(runtime::get_variable(environment, runtime::world_variable), process);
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
            runtime::set_variable(environment, fmt::format("{}={}", name, value));
    };
    const int first_slot = slots_below(world->first);
    set_each("OMPI_COMM_WORLD_SIZE PMI_SIZE", world->size);
    set_each("OMPI_COMM_WORLD_RANK PMI_RANK", process.rank - world->first);
    set_each("OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS", slots_below(world->first + world->size) - first_slot);
    set_each("OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID", share.slot_of(process.rank) - first_slot);
}

} // namespace tutti::launcher
