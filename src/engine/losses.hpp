#pragma once

#include "engine/process_set.hpp"

#include <span>

// Going on without processes that have died, under `mpiexec --with-ft ulfm`.
//
// A launcher notes each process that has ended on its job's board, so no living one is ever suspected. Progress reads
// what such a process had sent, and then buries it: it counts as lost, and every transfer with it fails.
namespace tutti::engine {

namespace detail {
inline constinit bool has_losses = false;
}

/// In a loss, it stands for all the ranks of a job.
inline constexpr int every_rank = -1;

bool survives_losses();

/// What has been buried, oldest first. It only grows.
std::span<const ProcessName> losses();
/// The same as !losses().empty(), for the loop of a wait.
inline bool has_losses() {
    return detail::has_losses;
}
bool is_lost(ProcessName process);
/// The ranks in `members` that these losses cover, in their order. One may come twice.
std::vector<int> ranks_among(std::span<const ProcessName> some_losses, const ProcessSet& members);
/// Throws ErrorClass::proc_failed.
[[noreturn]] void fail_for_loss(ProcessName process);

/// Has a job's losses noticed from now on, if this process survives any. False if the whole job is gone.
bool watch_for_losses(JobId job);
/// Precedes the detaching of a job.
void stop_watching(JobId job);
/// For a job whose board may not tell: it has failed, or its launcher is dead.
void lose_job(JobId job);
/// Watches the job of a process that holds up the inbox, since that may be a stranger so far.
void watch_inbox_writers();

} // namespace tutti::engine
