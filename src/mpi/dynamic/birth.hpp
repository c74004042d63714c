#pragma once

#include "base/wire.hpp"
#include "bootstrap/board.hpp"
#include "bootstrap/spawn.hpp"
#include "engine/context.hpp"

namespace tutti::mpi {

/// What the root of a spawn tells its group.
struct Birth {
    static Birth decode(std::string_view bytes) {
        auto birth = wire::decode<Birth>(bytes);
        if (birth.result.job != 0 && (birth.result.size < 1 || birth.result.size > bootstrap::most_ranks))
            fail(ErrorClass::intern, "the root claims to have spawned {} processes", birth.result.size);
        return birth;
    }

    engine::ContextId id = 0;
    bootstrap::SpawnResult result;

    static auto wire(auto& self) {
        return std::tie(self.id, self.result.job, self.result.size, self.result.reason, self.result.errors);
    }
};

} // namespace tutti::mpi
