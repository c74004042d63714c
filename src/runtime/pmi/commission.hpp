#pragma once

#include "registry/message_stream.hpp"
#include "runtime/pmi/census.hpp"

namespace tutti::runtime::foreign {

/// `mpiexec OPTION SOCKET` serves the ranks that another launcher has started on this node. It reads a Commission from
/// the socket, and keeps it open until it exits.
inline constexpr std::string_view daemon_option = "--serve-foreign";

/// A connection to a neighbour in the tree, under its inherited number.
struct InheritedLink {
    std::int32_t node = 0;
    std::int32_t socket = -1;

    static auto wire(auto& self) { return std::tie(self.node, self.socket); }
};

/// What a node's first rank hands the daemon that it starts. Its id is the number of its node.
struct Commission {
    std::uint32_t version = registry::protocol_version;
    Census census;
    std::int32_t node = 0;
    /// The job's socket on this node.
    std::int32_t listener = -1;
    /// The parent's first.
    std::vector<InheritedLink> links;
    /// This node's ranks, by slot.
    std::vector<Arrival> ranks;
    /// Every node's, for the root alone.
    std::vector<std::string> hosts;

    static auto wire(auto& self) {
        return std::tie(self.version, self.census, self.node, self.listener, self.links, self.ranks, self.hosts);
    }
};

} // namespace tutti::runtime::foreign
