#pragma once

#include "base/numbers.hpp"
#include "engine/match/tag_queue.hpp"

namespace tutti::mpi {

enum class Blocking : std::uint8_t { no, yes };

// The core's own wildcards. Each ABI has other numbers for them.
inline constexpr int any_source = -1;
inline constexpr int proc_null = -2;
using engine::any_tag;

/// The outcome of an operation. The default is MPI's empty status.
struct Status {
    int source = any_source;
    int tag = any_tag;
    Count bytes = 0;
    bool cancelled = false;
};

} // namespace tutti::mpi
