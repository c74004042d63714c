#pragma once

#include "profiler/analysis/time.hpp"

#include <string>

namespace tutti::profiler {

/// As in "40 ms" or "1.5 s".
std::string time_text(Nanoseconds time);
std::string percent_text(double share);

} // namespace tutti::profiler
