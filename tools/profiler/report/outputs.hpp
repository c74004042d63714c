#pragma once

#include "profiler/options.hpp"

namespace tutti::profiler {

/// Throws unless the report's files could be written. It changes nothing.
void check_outputs(const Options& options);
void write_file(const std::string& path, std::string_view text);

} // namespace tutti::profiler
