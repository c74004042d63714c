#pragma once

#include "launcher/launcher.hpp"

namespace tutti::launcher {

/// Serves this node for the launcher, or daemon, at the other end of standard input and output.
int serve_as_daemon();
/// The same over any link. `run` gets the launcher before the first control message is read.
int serve_under(os::Descriptor signals, DaemonLink parent, const std::function<int(Launcher&)>& run);

} // namespace tutti::launcher
