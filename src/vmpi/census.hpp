#pragma once

#include "engine/match/context.hpp"

#include <string>
#include <vector>

namespace tutti::vmpi {

struct Partition {
    std::string name;
    /// Of its lowest rank.
    std::string program;
    std::string command_line;
    /// Job ranks, rising.
    std::vector<std::int32_t> ranks;

    int size() const { return static_cast<int>(ranks.size()); }
    static auto wire(auto& self) { return std::tie(self.name, self.program, self.command_line, self.ranks); }
};

/// What some consecutive ranks of a job say of themselves.
struct Census {
    /// By their lowest ranks, and with different names.
    std::vector<Partition> partitions;
    /// How many ranks have a trampoline, and what the first rank has for its name and for VMPI_RATIO.
    std::int32_t trampolines = 0;
    std::string trampoline_name;
    std::string ratio;

    static auto wire(auto& self) {
        return std::tie(self.partitions, self.trampolines, self.trampoline_name, self.ratio);
    }
};

/// Throws unless it is the census of just the `count` ranks from `first` on.
Census decode_census(std::string_view bytes, int first, int count);

/// Collective over the job, whose census it makes from each rank's own. Up and down a binomial tree, it takes
/// 2 ceil(log2 p) steps.
Census take_census(Census own, engine::ContextId id);

/// If a job of one partition asks for a trampoline, moves its last ranks into a second and returns true. Throws alike
/// on every rank if that is refused.
bool split_for_trampoline(Census& census);

} // namespace tutti::vmpi
