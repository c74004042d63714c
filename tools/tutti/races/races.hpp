#pragma once

#include <span>
#include <string>

namespace tutti::command {

/// `tutti races`. Returns 1 if a run went wrong.
int find_races(std::span<const std::string> words);

} // namespace tutti::command
