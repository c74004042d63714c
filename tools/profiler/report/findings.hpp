#pragma once

#include "profiler/report/report.hpp"

namespace tutti::profiler {

/// Says in words what is wrong, from the report's calls and ranks. docs/profiling.md gives the rules.
std::vector<Finding> find_faults(const Report& report, const std::function<Line(SiteId)>& line_of);

} // namespace tutti::profiler
