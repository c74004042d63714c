#pragma once

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace tutti {

/// Room for a text whose length another process has sent ahead of it.
inline std::string room_for_text(Count length) {
    constexpr Count longest = 256 * mib;
    if (length < 0 || length > longest)
        fail(ErrorClass::intern, "a process has announced a text of {} bytes, but the limit is {}", length, longest);
    return std::string(static_cast<std::size_t>(length), '\0');
}

} // namespace tutti
