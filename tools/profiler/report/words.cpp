#include "profiler/report/words.hpp"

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

} // namespace tutti::profiler
