#pragma once

#include "abi/quirk_list.hpp"

namespace tutti::abi {

inline constexpr Quirks quirks{.unset_handlers_follow_world = true};

} // namespace tutti::abi
