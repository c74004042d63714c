#pragma once

#include "base/numbers.hpp"

namespace tutti::engine {

/// What a channel has done since it opened, for tools.
struct Counters {
    Count messages_sent = 0;
    Count messages_announced = 0;
    Count messages_unexpected = 0;
};

} // namespace tutti::engine
