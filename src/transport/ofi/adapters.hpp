#pragma once

#include "base/numbers.hpp"

#include <span>
#include <string>
#include <vector>

// Which of a host's adapters a process uses.
namespace tutti::transport::ofi {

struct Adapter {
    /// The same for adapters that are known to reach each other.
    std::string network;
    /// 0 if it is not reported.
    Count bits_per_second = 0;
    /// Whether it is attached to CPUs that the process runs on.
    bool is_near = false;
};

/// Gives the index of the adapter for messages and, if there is one, that of a second to stripe over. `adapters` must
/// not be empty. Processes with consecutive values of `turn` take equally good ones in turn.
std::vector<std::size_t> choose_rails(std::span<const Adapter> adapters, int turn);

} // namespace tutti::transport::ofi
