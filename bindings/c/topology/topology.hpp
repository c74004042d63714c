#pragma once

#include "c/comm/communicator.hpp"

#include <algorithm>

namespace tutti::c {

/// Fills an output array with as many of the values as it has room for.
inline void copy_list(std::span<const int> values, int* to, int capacity, const char* name, const char* capacity_name) {
    const std::span<int> room = list(to, std::min(capacity, static_cast<int>(values.size())), name, capacity_name);
    std::copy_n(values.begin(), room.size(), room.begin());
}

/// What the _map calls give: ranks keep their order, and the last ones are left out.
inline int mapped_rank(const Communicator& on, int nodes) {
    return on.rank() < nodes ? on.rank() : MPI_UNDEFINED;
}

} // namespace tutti::c
