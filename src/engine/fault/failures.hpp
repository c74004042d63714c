#pragma once

#include "engine/process_set.hpp"

#include <span>

// Going on without processes that have died, under `mpiexec --with-ft ulfm`.
//
// A launcher notes each process that has ended on its job's control block, so no living one is ever suspected. Progress
// reads what such a process had sent, and then buries it: it counts as lost, and every transfer with it fails.
namespace tutti::engine {

namespace detail {
inline constinit bool has_failures = false;
}

/// In a failure, it stands for all the ranks of a job.
inline constexpr int every_rank = -1;

bool survives_failures();

/// What has been buried, oldest first. It only grows.
std::span<const ProcessName> dead_processes();
/// The same as !dead_processes().empty(), for the loop of a wait.
inline bool has_failures() {
    return detail::has_failures;
}
bool is_lost(ProcessName process);
/// The ranks in `members` that these failures cover, in their order. One may come twice.
std::vector<int> ranks_among(std::span<const ProcessName> some_failures, const ProcessSet& members);
/// Throws ErrorClass::proc_failed.
[[noreturn]] void fail_for_dead_process(ProcessName process);

/// Has a job's failures noticed from now on, if this process survives any. False if the whole job is gone.
bool watch_for_failures(JobId job);
/// Precedes the detaching of a job.
void stop_watching(JobId job);
/// For a job whose control block may not tell: it has failed, or its launcher is dead.
void lose_job(JobId job);
/// Watches the job of a process that holds up the inbox, since that may be a stranger so far.
void watch_inbox_writers();

} // namespace tutti::engine
