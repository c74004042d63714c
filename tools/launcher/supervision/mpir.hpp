#pragma once

#include "base/process_name.hpp"

/// The MPIR process acquisition interface, by which parallel debuggers find the ranks. A debugger sees only the process
/// that the user started, so the reaper serves it, and asks the launcher.
namespace tutti::launcher::mpir {

bool is_being_debugged();

/// Precedes the fork of the launcher.
void prepare();
/// For the launcher.
void name_job(JobId job);
/// For the reaper, now and then. Once a debugger has asked and the ranks have started, it shows them to the debugger,
/// and then lets those go on that have waited for it.
void serve();

} // namespace tutti::launcher::mpir
