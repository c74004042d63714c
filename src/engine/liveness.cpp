#include "engine/liveness.hpp"

#include "engine/runtime.hpp"

namespace tutti::engine {

bool survives_failures() {
    return current_runtime().liveness().survives_failures();
}

std::span<const ProcessName> dead_processes() {
    return current_runtime().liveness().dead();
}

bool is_lost(ProcessName process) {
    return current_runtime().liveness().is_lost(process);
}

bool has_failures() {
    return !dead_processes().empty();
}

std::vector<int> ranks_among(std::span<const ProcessName> some_failures, const ProcessSet& members) {
    std::vector<int> ranks;
    for (const ProcessName dead_rank : some_failures) {
        if (dead_rank.rank != every_rank) {
            if (const int rank = members.rank_of(dead_rank); rank != ProcessSet::absent)
                ranks.push_back(rank);
            continue;
        }
        for (int rank = 0; rank < members.size(); ++rank)
            if (members[rank].job == dead_rank.job)
                ranks.push_back(rank);
    }
    return ranks;
}

void fail_for_dead_process(ProcessName process) {
    if (process.job == current_runtime().job().self().job)
        fail(ErrorClass::proc_failed, "rank {} of this job has died", process.rank);
    fail(ErrorClass::proc_failed, "rank {} of job {:08x} has died", process.rank, process.job);
}

} // namespace tutti::engine
