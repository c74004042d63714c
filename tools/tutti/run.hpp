#pragma once

#include <string>
#include <vector>

namespace tutti::command {

/// Becomes the program, with Tutti's libraries in place of any other MPI's. The process and its descriptors stay the
/// same, so whichever launcher started it finds a rank. Returns only on failure, with a shell's status for the cause.
int run_on_tutti(std::vector<std::string> command);

} // namespace tutti::command
