#include "profiler/words.hpp"

#include "base/error.hpp"

namespace tutti::profiler {

std::string time_text(Nanoseconds time) {
    const auto [unit, name] = time >= second        ? std::pair(second, "s")
                              : time >= millisecond ? std::pair(millisecond, "ms")
                                                    : std::pair(microsecond, "µs");
    return fmt::format("{:.{}f} {}", ratio(time, unit), time < 10 * unit ? 1 : 0, name);
}

std::string percent_text(double share) {
    return fmt::format("{:.{}f}%", 100 * share, share < 0.1 ? 1 : 0);
}

std::string ranks_text(const std::vector<int>& ranks) {
    constexpr int most_ranges = 4;
    std::string text = ranks.size() == 1 ? "rank" : "ranks";
    std::size_t next = 0;
    for (int ranges = 0; ranges < most_ranges && next < ranks.size(); ++ranges) {
        const int first = ranks[next++];
        int last = first;
        while (next < ranks.size() && ranks[next] == last + 1)
            last = ranks[next++];
        text += fmt::format("{} {}{}", ranges > 0 ? "," : "", first, last > first ? fmt::format("-{}", last) : "");
    }
    return next < ranks.size() ? fmt::format("{} and {} more", text, ranks.size() - next) : text;
}

} // namespace tutti::profiler
