#pragma once

namespace tutti::launcher {

/// Serves this node for the launcher, or daemon, at the other end of standard input and output.
int serve_as_daemon();

} // namespace tutti::launcher
