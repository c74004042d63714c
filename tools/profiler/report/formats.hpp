#pragma once

#include "profiler/report/report.hpp"

namespace tutti::profiler {

/// A dozen lines for a terminal.
std::string as_summary(const Report& report);
/// The format that docs/profiling.md describes. It is ASCII.
std::string as_json(const Report& report);
/// A page that shows the JSON, and needs no other file.
std::string as_page(std::string_view json);

} // namespace tutti::profiler
