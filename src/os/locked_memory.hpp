#pragma once

#include "base/numbers.hpp"

#include <optional>

namespace tutti::os {

/// Raises `ulimit -l` to its hard limit, and gives that in bytes, unless it is unlimited or a capability lifts it.
std::optional<Count> lock_limit();

} // namespace tutti::os
