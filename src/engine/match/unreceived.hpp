#pragma once

#include "engine/match/context.hpp"

#include <vector>

namespace tutti::engine {

/// Every context, open or not, that holds a message which nothing has received.
std::vector<Context*> contexts_with_unexpected();

} // namespace tutti::engine
