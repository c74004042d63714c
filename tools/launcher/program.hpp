#pragma once

#include "bootstrap/environment.hpp"
#include "bootstrap/protocol.hpp"
#include "os/process.hpp"

namespace tutti::launcher {

/// Finds a program, and works out what all its ranks start with. Throws an error that says why it cannot run.
os::ProcessPlan prepare_program(const bootstrap::JobPlan& job, const bootstrap::Program& program);

} // namespace tutti::launcher
