#pragma once

#include "runtime/layout.hpp"
#include "runtime/pmi/exchange.hpp"

namespace tutti::runtime::foreign {

/// What each rank tells of itself.
struct Arrival {
    /// The same for processes that can share memory, local sockets and process ids.
    std::uint64_t node = 0;
    std::int32_t pid = 0;
    std::int32_t app_number = 0;
    std::string host;

    static auto wire(auto& self) { return std::tie(self.node, self.pid, self.app_number, self.host); }
};

struct Census {
    JobId job = 0;
    /// Nodes are numbered in the order of their first ranks.
    Layout layout;
    /// Of the tree of daemons.
    std::int32_t fanout = 0;

    static auto wire(auto& self) { return std::tie(self.job, self.layout, self.fanout); }
};

/// Every rank calls it, and rank 0 is also given each node's host. The ranks' nodes are gathered up a tree, so none
/// reads more than a few dozen records in each of O(log N) rounds. A launcher's own map of nodes is not asked for,
/// since it may count one host as two, or a host whose ranks are each in a container as one.
Census take_census(Exchange& exchange, Client::Identity identity, std::vector<std::string>& hosts);
/// For use after the census.
Arrival arrival_of(Exchange& exchange, int rank);

} // namespace tutti::runtime::foreign
