#pragma once

#include "coll/collective_group.hpp"

// Whether an operation that spans nodes goes in two levels. The answers rest on the hierarchy, the size, the link and
// the settings alone, and on whole numbers, so that every member gets the same on any processor. With no link, they are
// those for a short operation.
namespace tutti::coll {

bool broadcast_suits_levels(const Hierarchy& nodes, std::optional<LinkCosts> link, Count bytes);
/// Also for a scatter.
bool gather_suits_levels(const Hierarchy& nodes, std::optional<LinkCosts> link, Count block_bytes);
bool allgather_suits_levels(const Hierarchy& nodes, std::optional<LinkCosts> link, Count block_bytes);
/// Whether every member takes a slice across the network, rather than each leader the whole vector.
bool allreduce_suits_slices(const Hierarchy& nodes, std::optional<LinkCosts> link, Count bytes);

// The choices within one level, among `size` members.
bool broadcast_suits_scattering(int size, Count bytes);
bool blocks_suit_tree(int size, Count block_bytes);

} // namespace tutti::coll
