#include "profiler/analysis/sample.hpp"

#include <algorithm>

namespace tutti::profiler {

double Sampling::weight_of(const Channel& channel, Nanoseconds begin, Nanoseconds end) const {
    if (!keeps(channel, level_between(begin, end)))
        return 0;
    return std::max(ratio(Nanoseconds{1} << scale, end - begin), 1.0) *
           (channel.is_collective() ? 1 : static_cast<double>(1ULL << thinning));
}

void Sampling::coarsen(Nanoseconds length, double of_messages) {
    constexpr Count fewest_instants = 16;
    constexpr int most_thinning = 20;
    if (length >> scale >= 2 * fewest_instants || of_messages < 0.5 || thinning == most_thinning)
        ++scale;
    else
        ++thinning;
}

void Sampling::merge(const Sampling& other) {
    scale = std::max(scale, other.scale);
    thinning = std::max(thinning, other.thinning);
}

void Sample::limit(Nanoseconds length) {
    constexpr Count budget = 8192;
    for (Count size = 0; (size = std::ssize(starts) + std::ssize(waits)) > budget;) {
        const Count of_collectives =
            std::ranges::count_if(starts, [](const Start& start) { return start.channel.is_collective(); }) +
            std::ranges::count_if(waits, [](const Wait& wait) { return wait.need.channel.is_collective(); });
        sampling.coarsen(length, 1 - ratio(of_collectives, size));
        std::erase_if(starts, [this](const Start& start) { return !sampling.keeps(start); });
        std::erase_if(waits, [this](const Wait& wait) { return !sampling.keeps(wait); });
    }
}

} // namespace tutti::profiler
