#pragma once

#include "runtime/job.hpp"

#include <optional>

/// This process as a rank of a job that another launcher has started. That launcher only introduces the ranks to each
/// other, and ends the job on an abort. All else is served by a daemon on each node, as under mpiexec.
namespace tutti::runtime::foreign {

/// Waits for all the ranks. Nothing if no such launcher has invited this process.
std::optional<std::pair<ProcessName, NodeShare>> join_job();
/// After join_job() has thrown, has the launcher end the ranks that would wait for this one.
void give_up_joining();
/// Whether it has joined one. Its daemon then knows of it already.
bool is_member();

/// What the program does after this survives the daemon, which the launcher may kill with another rank.
void outlive_daemon();
/// Tells the launcher that an exit is now in order, and lets go of it.
void announce_finished();
/// Prints the message and has the launcher end the job, unless that is failing already. Returns only if there is no
/// launcher to ask.
void try_abort(int status, const std::string& message);

} // namespace tutti::runtime::foreign
