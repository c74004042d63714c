#pragma once

#include "os/cpu/hardware.hpp"

#include <span>

namespace tutti::coll {

/// What a process shares with its neighbours. Processes that are not bound all have the same.
struct Locality {
    static Locality of(const os::Placement& placement);

    int package = 0;
    int numa_domain = 0;
    int cache = 0;

    friend auto operator<=>(const Locality&, const Locality&) = default;
};

/// A member's way up the tree by which a node segment counts its members in. A group is a few members that share a
/// last-level cache, and a cluster is the groups of one package and NUMA domain. So few lines ever cross between those.
struct FanInTree {
    static constexpr int largest_group = 8;

    static FanInTree of(std::span<const Locality> members, int rank);

    int groups = 0;
    int group = 0;
    int group_size = 0;
    int cluster = 0;
    /// In members.
    int cluster_size = 0;
};

} // namespace tutti::coll
