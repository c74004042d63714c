#pragma once

#include "os/descriptor.hpp"

#include <csignal>
#include <vector>

/// Nothing can catch its own SIGKILL, so mpiexec is two processes: a reaper, which the user started, and its child,
/// which runs the job. Each adopts orphans, and when either dies the other kills all that descend from it.
namespace tutti::launcher {

/// What the child gets when the reaper has died.
inline constexpr int reaper_died = SIGPWR;

/// Returns, in the child alone, a descriptor from which to read the signals that concern it. The reaper passes
/// signals on, and exits with the child's status.
/// With `ignores_interrupts`, neither they nor their children heed SIGINT, which is left to a debugger.
os::Descriptor fork_from_reaper(bool ignores_interrupts = false);
/// The same for the launcher of a process that was started alone, which has no reaper: the parent exits at once.
os::Descriptor fork_as_helper();
/// Prints "tutti: <message>" as the last act of a process, which signals can end meanwhile.
void print_last_words(std::string_view message);
/// For a helper: closes the other files of the program that started it, whom a pipe or lock that lived on here would
/// surprise. Standard output and error stay.
void close_all_but(const std::vector<int>& kept);

} // namespace tutti::launcher
