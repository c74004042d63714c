#pragma once

#include "base/numbers.hpp"

namespace tutti::engine {

/// What this process has done since it started, for tools. The engine's one lock guards it.
struct Counters {
    Count messages_sent = 0;
    Count messages_announced = 0;
    Count messages_unexpected = 0;
    Count sleeps = 0;
};

inline constinit Counters counters;

} // namespace tutti::engine
