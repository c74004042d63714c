#pragma once

#include "runtime/modex.hpp"
#include "transport/network.hpp"

#include <memory>

namespace tutti::transport::tcp {

/// Starts to listen, and publishes where. The caller commits the modex.
std::unique_ptr<Network> open_network(ProcessName self, runtime::Modex& modex);

} // namespace tutti::transport::tcp
