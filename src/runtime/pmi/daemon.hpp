#pragma once

#include "runtime/pmi/census.hpp"

namespace tutti::runtime::foreign {

/// Every rank calls it. The first of each node starts a daemon there, joined to those of the other nodes; on return
/// it can be connected to. That rank gets a socket which closes when the daemon has ended. `hosts` is from the census.
os::Descriptor start_daemons(Exchange& exchange, const Census& census, int rank, std::vector<std::string> hosts);

} // namespace tutti::runtime::foreign
