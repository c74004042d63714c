#pragma once

#include "base/error.hpp"

#include <span>

namespace tutti {

/// As in "rank 3" or "ranks 0-5,9", for rising ranks. A long list is cut short.
inline std::string ranks_text(std::span<const int> ranks) {
    constexpr int most_ranges = 8;
    std::string text = ranks.size() == 1 ? "rank " : "ranks ";
    std::size_t next = 0;
    for (int ranges = 0; ranges < most_ranges && next < ranks.size(); ++ranges) {
        const int first = ranks[next++];
        int last = first;
        while (next < ranks.size() && ranks[next] == last + 1)
            last = ranks[next++];
        text += fmt::format("{}{}{}", ranges > 0 ? "," : "", first, last > first ? fmt::format("-{}", last) : "");
    }
    return next < ranks.size() ? fmt::format("{} and {} more", text, ranks.size() - next) : text;
}

} // namespace tutti
