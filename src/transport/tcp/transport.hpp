#pragma once

#include "runtime/job.hpp"
#include "runtime/modex.hpp"
#include "transport/transport.hpp"

#include <memory>

namespace tutti::transport::tcp {

/// Starts to listen, and publishes where. The caller commits the modex.
std::unique_ptr<Transport> open_network(runtime::Job& job, runtime::Modex& modex);

} // namespace tutti::transport::tcp
