#pragma once

namespace tutti::os {

/// Whether the process has a handler for any signal but those of a fault, which runtimes catch to print a backtrace.
bool handles_asynchronous_signals();

} // namespace tutti::os
