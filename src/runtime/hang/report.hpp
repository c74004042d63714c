#pragma once

#include "runtime/hang/wait_state.hpp"
#include "runtime/protocol.hpp"

namespace tutti::runtime {

/// Sleeping ranks look at the control block several times within this.
inline constexpr std::chrono::milliseconds query_time{600};

/// Ranks in one state, which is the first one's.
struct RankGroup {
    WaitState wait_state;
    std::vector<int> ranks;
    bool arguments_vary = false;
};

/// A line for each group, in columns. Each line starts with a line break, so that the whole can follow a heading.
std::string draw_groups(const std::vector<RankGroup>& groups);

/// Where a job's ranks stand, by their answers to a state query: a line for each set of ranks in one state, and then
/// the hints, each once.
std::string draw_hang_report(const JobDescription& job);

/// Fills in the wait state of a rank on this node, whose pid and phase are there already.
void add_wait_state(RankDescription& description, const NodeShare& share, int rank, Serial state_query);

} // namespace tutti::runtime
