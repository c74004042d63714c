#pragma once

#include "profiler/report/report.hpp"

namespace tutti::profiler {

inline constexpr std::string_view format_name = "tutti-profile";
/// It rises only if a field goes or changes its meaning.
inline constexpr int format_version = 1;

/// A dozen lines for a terminal.
std::string as_summary(const Report& report);
/// The format that docs/profiling.md describes. It is ASCII.
std::string as_json(const Report& report);
enum class Page : std::uint8_t { profile, comparison };
/// A page that shows the JSON, and needs no other file.
std::string as_page(Page kind, std::string_view json);

} // namespace tutti::profiler
