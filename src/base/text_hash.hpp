#pragma once

#include "base/numbers.hpp"

#include <string_view>

namespace tutti {

/// Folds text into a hash. Unlike std::hash, it gives the same in every process.
constexpr std::uint64_t mix_text(std::uint64_t hash, std::string_view text) {
    for (const char letter : text)
        hash = mix(hash, static_cast<unsigned char>(letter));
    return hash;
}

} // namespace tutti
