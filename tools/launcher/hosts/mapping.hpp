#pragma once

#include "launcher/hosts/host_list.hpp"

#include <cstdint>
#include <span>

namespace tutti::launcher {

/// How ranks are dealt out to hosts.
struct Mapping {
    enum class Order : std::uint8_t {
        /// Each host's slots are filled before the next host's.
        slot,
        /// One rank to each host in turn.
        node,
        /// One rank to each mention of a host, whatever its slots.
        sequence,
    };
    Order order = Order::slot;
    /// Whether a host's ranks are consecutive, in whatever order they were dealt.
    bool numbers_by_host = false;
    /// Takes the place of every host's slots, unless it is 0.
    int ranks_per_host = 0;
    bool may_oversubscribe = true;
};

/// What one program needs. A count of 0 asks for each slot that is free.
struct Demand {
    const HostList* hosts = nullptr;
    int count = 0;
};

struct RankMap {
    /// The hosts that have ranks, in the order of their first.
    std::vector<Host> hosts;
    std::vector<int> host_of_rank;
    /// The ranks of each demand.
    std::vector<int> counts;
};

/// Fills the slots in order, and then wraps, as far as max_slots allows. Each program goes on where the last stopped.
RankMap map_ranks(std::span<const Demand> demands, const Mapping& mapping);

} // namespace tutti::launcher
