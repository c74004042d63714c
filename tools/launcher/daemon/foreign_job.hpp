#pragma once

#include "os/descriptor.hpp"

namespace tutti::launcher {

/// Serves this node for a job that another launcher has started, as the Commission on `socket` says.
int serve_foreign_job(const os::Descriptor& socket);

} // namespace tutti::launcher
