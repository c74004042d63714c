#include "mpi/comm/failures.hpp"

#include "engine/liveness.hpp"

#include <algorithm>

namespace tutti::mpi {

void Failures::update(const engine::ProcessSet& local, const engine::ProcessSet& remote) {
    const std::span<const ProcessName> fresh = engine::dead_processes().subspan(failures_seen_);
    failures_seen_ += fresh.size();
    for (const engine::ProcessSet* group : {&local, &remote})
        for (const int rank : engine::ranks_among(fresh, *group))
            if (std::ranges::count(lost_, (*group)[rank]) == 0)
                lost_.push_back((*group)[rank]);
}

void Failures::acknowledge(std::size_t count) {
    acknowledged_ = std::clamp(count, acknowledged_, lost_.size());
}

} // namespace tutti::mpi
