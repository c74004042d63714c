#pragma once

#include "profiler/reduction/summarise.hpp"

namespace tutti::profiler {

// A report takes three passes over the tree of nodes. Surveys go up, with the sampled starts that ranks elsewhere may
// have waited for. Briefings come down with those that each subtree needs. Then each node judges its own ranks' waits,
// and summaries go up, merged on the way.

struct Survey {
    /// So many starts leave a subtree at most.
    static constexpr std::size_t budget = 1 << 15;

    Extent extent;
    /// Those of the subtree, in order, and the channels of the collectives in which they have waited.
    std::vector<ProcessName> processes;
    std::vector<std::uint64_t> collectives;
    std::vector<Start> starts;

    bool needs(const Start& start) const;
    static auto wire(auto& self) { return std::tie(self.extent, self.processes, self.collectives, self.starts); }
};

struct Briefing {
    Extent extent;
    std::vector<Start> starts;

    static auto wire(auto& self) { return std::tie(self.extent, self.starts); }
};

/// One node's part in that, in the order of its functions. It does no input or output of its own.
class Reduction {
public:
    Reduction(std::vector<ProcessFigures> processes, Nanoseconds clock_error);

    /// Returns the child's number.
    std::size_t add_child(Survey survey);
    Survey survey();
    /// The root takes an empty one.
    void take(const Briefing& briefing);

    Briefing briefing_for(std::size_t child) const;
    /// Of this node's own ranks.
    Summary summarise(int node, const Names& names) const;
    const Extent& extent() const { return all_.extent; }

private:
    std::vector<ProcessFigures> processes_;
    /// With every start that this node has heard of.
    Survey all_;
    /// Without their starts.
    std::vector<Survey> children_;
};

} // namespace tutti::profiler
