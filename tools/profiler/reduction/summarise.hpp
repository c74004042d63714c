#pragma once

#include "profiler/analysis/analysis.hpp"
#include "profiler/reduction/summary.hpp"

namespace tutti::profiler {

/// Of one node's processes. The starts are in order, and hold all that they can have waited for.
Summary summarise(std::span<const ProcessFigures> processes, int node, const Names& names,
                  std::span<const Start> starts, const Extent& extent);

} // namespace tutti::profiler
