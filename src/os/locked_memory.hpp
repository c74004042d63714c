#pragma once

#include "base/numbers.hpp"

#include <optional>

namespace tutti::os {

/// Raises `ulimit -l` to its hard limit, and gives that in bytes if it still forbids locking so many more.
std::optional<Count> lock_limit_below(Count bytes);

} // namespace tutti::os
