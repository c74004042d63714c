#pragma once

#include "bootstrap/protocol.hpp"
#include "launcher/placement.hpp"

#include <span>

namespace tutti::launcher {

struct Options {
    bootstrap::JobPlan plan;
    Binding binding = Binding::share;
    /// Zero for none.
    std::chrono::seconds timeout{};
    /// What to print in place of running anything, such as the help.
    std::string answer;
};

/// Reads mpiexec's arguments. Throws an error that names the one at fault.
Options parse_options(std::span<const std::string> arguments);

} // namespace tutti::launcher
