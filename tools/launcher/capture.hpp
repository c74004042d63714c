#pragma once

#include <string>
#include <vector>

namespace tutti::launcher {

/// Runs a short command, found by PATH, and gives its output and errors together. Throws, with the first line of those,
/// if it fails or takes over a minute.
std::string capture_output(std::vector<std::string> words, const std::vector<std::string>& environment);

} // namespace tutti::launcher
