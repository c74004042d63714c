#pragma once

#include "runtime/hang/report.hpp"
#include "runtime/record/event.hpp"

namespace tutti::command {

/// Each rank's part of one run.
using RunRecord = std::vector<runtime::RankRecord>;

/// The lines of a report that name the choice which most likely set the bad run apart from the good ones, and the sends
/// that competed for it. Empty if it made no choice that a good run did not.
std::vector<runtime::RankGroup> blame_choice(const RunRecord& bad, std::span<const RunRecord> good);

} // namespace tutti::command
