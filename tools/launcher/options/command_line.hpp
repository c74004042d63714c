#pragma once

#include "launcher/options/request.hpp"

namespace tutti::launcher {

/// Reads mpiexec's arguments, and the files that they name. Throws an error that names the word or line at fault.
Request read_command_line(std::span<const std::string> arguments, runtime::Environment environment);

} // namespace tutti::launcher
