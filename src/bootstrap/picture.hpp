#pragma once

#include "bootstrap/protocol.hpp"
#include "bootstrap/stance.hpp"

namespace tutti::bootstrap {

/// Sleeping ranks look at the board several times within this.
inline constexpr std::chrono::milliseconds survey_time{600};

/// Ranks in one state, which is the first one's.
struct RankGroup {
    Stance stance;
    std::vector<int> ranks;
    bool arguments_vary = false;
};

/// A line for each group, in columns. Each line starts with a line break, so that the whole can follow a heading.
std::string draw_groups(const std::vector<RankGroup>& groups);

/// Where a job's ranks stand, by their answers to a survey: a line for each set of ranks in one state, and then the
/// hints, each once.
std::string draw_picture(const JobDescription& job);

/// Fills in the stance of a rank on this node, whose pid and phase are there already.
void add_stance(RankDescription& description, const NodeShare& share, int rank, Serial survey);

} // namespace tutti::bootstrap
