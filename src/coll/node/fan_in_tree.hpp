#pragma once

#include <array>
#include <vector>

namespace tutti::coll {

/// A node of the tree by which a node segment counts its members in. Each is a subtree of the order of reduction, so
/// whoever completes one can combine its children. Its members are consecutive ranks, which mostly share a cache.
struct FanInNode {
    static constexpr int radix = 8;

    /// Unique in the tree, and less than the number of ranks.
    int number = 0;
    int members = 0;
    int children = 0;
    /// The lowest rank under each child.
    std::array<int, radix> firsts{};
};

/// The nodes above a rank, the lowest first.
std::vector<FanInNode> path_to_root(int size, int rank);

} // namespace tutti::coll
