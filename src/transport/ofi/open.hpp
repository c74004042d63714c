#pragma once

#include "runtime/job.hpp"
#include "runtime/modex.hpp"
#include "transport/transport.hpp"

#include <memory>

// Opening a fabric. Each publishes how to reach this process, and the caller commits the modex.
namespace tutti::transport::ofi {

/// Loads libfabric, and opens its best provider or throws.
std::unique_ptr<Transport> open_network(runtime::Job& job, runtime::Modex& modex);
/// Puts this host's fast fabric, if it has one that opens, in front of `fallback`. That then serves the peers that the
/// fabric cannot reach. One line says why it is needed.
std::unique_ptr<Transport> prefer_fast_network(runtime::Job& job, runtime::Modex& modex,
                                               std::unique_ptr<Transport> fallback);

/// Opens the fast fabric as a small job would, and says what it is. Throws an error that says what to change.
std::string try_fast_network();

} // namespace tutti::transport::ofi
