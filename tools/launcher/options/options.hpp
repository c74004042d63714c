#pragma once

#include "runtime/protocol.hpp"
#include "runtime/record/record_file.hpp"

#include <span>

namespace tutti::launcher {

struct Options {
    runtime::JobPlan plan;
    /// Zero for none.
    std::chrono::seconds timeout{};
    std::chrono::seconds grace_period{};
    /// What to print in place of running anything, such as the help.
    std::string answer;
    /// What to print to standard error first.
    std::string remarks;
    /// Whether a rank runs under a debugger, which Ctrl-C is then meant for.
    bool has_debugger = false;
    /// Where to write a record, or empty; and its ranks and seed, or all of one that is to be replayed.
    std::string record_file;
    runtime::Record record;
};

/// Reads mpiexec's arguments. Throws an error that names the one at fault.
Options parse_options(std::span<const std::string> arguments);

} // namespace tutti::launcher
