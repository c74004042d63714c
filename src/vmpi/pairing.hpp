#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tutti::vmpi {

/// Numbered as VMPI_Map_mode is.
enum class MapMode : std::int32_t { round_robin, fixed, random, same_node };

/// Gives each rank of the larger side a rank of the smaller. A side is the list of its ranks' nodes, and the answer is
/// the same wherever the arguments are. Throws if the mode is unknown, or does not suit the sizes.
std::vector<int> pair_up(MapMode mode, std::span<const int> larger, std::span<const int> smaller, std::uint64_t seed);

} // namespace tutti::vmpi
