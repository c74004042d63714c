#pragma once

#include "abi/quirk_list.hpp"

namespace tutti::abi {

inline constexpr Quirks quirks{
    .accepts_aliased_buffers = true, .takes_bytes_for_numbers = true, .header_predates_4_1 = true};

} // namespace tutti::abi
