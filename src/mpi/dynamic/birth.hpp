#pragma once

#include "base/wire.hpp"
#include "engine/match/context.hpp"
#include "runtime/dynamic/spawn.hpp"
#include "runtime/job_control_block.hpp"

namespace tutti::mpi {

/// What the root of a spawn tells its group.
struct Birth {
    static Birth decode(std::string_view bytes) {
        auto birth = wire::decode<Birth>(bytes);
        if (birth.result.job != 0 && (birth.result.size < 1 || birth.result.size > runtime::most_ranks))
            fail(ErrorClass::intern, "the root claims to have spawned {} processes", birth.result.size);
        return birth;
    }

    engine::ContextId id = 0;
    runtime::SpawnResult result;

    static auto wire(auto& self) {
        return std::tie(self.id, self.result.job, self.result.size, self.result.reason, self.result.errors);
    }
};

} // namespace tutti::mpi
