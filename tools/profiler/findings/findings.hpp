#pragma once

#include "profiler/report/report.hpp"

namespace tutti::profiler {

/// Says in words what is wrong, the costliest first. docs/profiling.md gives the rules.
std::vector<Finding> find_faults(const Report& report);

} // namespace tutti::profiler
