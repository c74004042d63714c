#pragma once

#include "runtime/job.hpp"

/// The stack of a thread that crashes or aborts. The thread starts the unwinder and waits for it.
namespace tutti::runtime {

/// Catches the signals of a crash for which the program has no handler. The process still dies of its signal, with the
/// same core file.
void catch_crashes(Job& job);

/// `signal` is 0 for an abort. Safe in a signal handler; it does nothing before catch_crashes(), or a second time.
void report_own_stack(int signal);

} // namespace tutti::runtime
