#pragma once

#include "base/numbers.hpp"
#include "profiler/analysis/time.hpp"

#include <string>

namespace tutti::profiler {

/// As in "40 ms" or "1.5 s".
std::string time_text(Nanoseconds time);
std::string percent_text(double share);
/// As in "28,900".
std::string count_text(Count count);
/// As in "8 B" or "1.5 MiB".
std::string bytes_text(Count bytes);

} // namespace tutti::profiler
