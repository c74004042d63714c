#pragma once

#include "bootstrap/environment.hpp"
#include "bootstrap/protocol.hpp"
#include "os/process.hpp"

namespace tutti::launcher {

/// The plan's variables, with the program's own over them.
bootstrap::Environment environment_for(const bootstrap::JobPlan& job, const bootstrap::Program& program);
/// Finds a program, and works out what all its ranks start with. Throws an error that says why it cannot run.
os::ProcessPlan prepare_program(const bootstrap::JobPlan& job, const bootstrap::Program& program);

} // namespace tutti::launcher
