#pragma once

#include <span>
#include <string>

namespace tutti::profiler {

/// Is the profiler of a node other than the root, until its parent hangs up. The words
/// follow the option that runtime/profiler.hpp names.
void serve_node(std::span<const std::string> words);

} // namespace tutti::profiler
