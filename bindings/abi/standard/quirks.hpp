#pragma once

#include "abi/quirk_list.hpp"

namespace tutti::abi {

inline constexpr Quirks quirks{};

} // namespace tutti::abi
