#pragma once

#include "os/process.hpp"
#include "runtime/environment.hpp"
#include "runtime/protocol.hpp"

namespace tutti::launcher {

/// Finds a program, and works out what all its ranks start with. Throws an error that says why it cannot run.
os::ProcessPlan prepare_program(const runtime::JobPlan& job, const runtime::Program& program);

} // namespace tutti::launcher
