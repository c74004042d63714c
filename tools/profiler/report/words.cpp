#include "profiler/report/words.hpp"

#include "base/error.hpp"

#include <fmt/format.h>

#include <array>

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

std::string count_text(Count count) {
    return fmt::format("{}", fmt::group_digits(count));
}

std::string bytes_text(Count bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    std::size_t unit = 0;
    Count size = 1;
    for (; unit + 1 < units.size() && bytes >= size * kib; size *= kib)
        ++unit;
    return fmt::format("{:.{}f} {}", ratio(bytes, size), unit > 0 && bytes < 10 * size ? 1 : 0, units[unit]);
}

} // namespace tutti::profiler
