#pragma once

#include "profiler/report/report.hpp"

namespace tutti::profiler {

/// Each node's children are in order, the costliest first. Those with next to no time are left out.
std::vector<PathNode> path_tree_of(const std::vector<CallReport>& calls);

/// From the outermost frame down, for as long as one function has most of these lines' time.
Path main_path_of(std::span<const LineReport* const> lines);

/// The innermost callers on a path that tell more than `place` does, as in "f (a.c:12), from g (a.c:40)". May be empty.
std::string callers_text(const Path& path, const std::string& place);

} // namespace tutti::profiler
