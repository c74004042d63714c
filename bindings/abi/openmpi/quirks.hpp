#pragma once

#include "abi/quirk_list.hpp"

namespace tutti::abi {

inline constexpr Quirks quirks{.accepts_aliased_buffers = true};

} // namespace tutti::abi
