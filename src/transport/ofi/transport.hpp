#pragma once

#include "runtime/modex.hpp"
#include "transport/transport.hpp"

#include <memory>

namespace tutti::transport::ofi {

/// Loads libfabric, opens an endpoint on its best provider, and publishes where. The caller commits the modex.
std::unique_ptr<Transport> open_network(ProcessName self, runtime::Modex& modex);
/// The same, but null unless this host has a fast fabric.
std::unique_ptr<Transport> open_fast_network(ProcessName self, runtime::Modex& modex);

} // namespace tutti::transport::ofi
