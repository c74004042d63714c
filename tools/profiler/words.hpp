#pragma once

#include "profiler/time.hpp"

#include <string>
#include <vector>

namespace tutti::profiler {

/// As in "40 ms" or "1.5 s".
std::string time_text(Nanoseconds time);
std::string percent_text(double share);
/// As in "rank 3" or "ranks 0-5, 9", for rising ranks. A long list is cut short.
std::string ranks_text(const std::vector<int>& ranks);

} // namespace tutti::profiler
