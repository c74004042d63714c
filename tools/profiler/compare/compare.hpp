#pragma once

#include <span>
#include <string>

namespace tutti::profiler {

/// `tutti compare`. The words are the page or nothing, the limit or nothing, and the files. Returns the exit status.
int compare_profiles(std::span<const std::string> words);

} // namespace tutti::profiler
