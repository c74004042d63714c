#pragma once

#include "profile/ticks.hpp"

#include <optional>

namespace tutti::profiler {

/// A length of time, or a moment counted from the profiler's start.
using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds microsecond = 1000;
inline constexpr Nanoseconds millisecond = 1000 * microsecond;
inline constexpr Nanoseconds second = 1000 * millisecond;

inline double ratio(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

/// Turns one host's ticks into moments.
class Stopwatch {
public:
    using Reading = profile::Ticker::Reading;

    /// Takes a few milliseconds, to measure the rate of this host's ticks.
    Stopwatch();

    /// A tick that makes no sense gives a moment that at least overflows nothing.
    Nanoseconds moment_of(std::uint64_t tick) const {
        const auto ticks = static_cast<double>(static_cast<std::int64_t>(tick - anchor_tick_));
        const double moment = anchor_moment_ + ticks * nanoseconds_per_tick_;
        return moment > 0 && moment < 1e17 ? static_cast<Nanoseconds>(moment) : 0;
    }
    Nanoseconds now() const { return ticker_.read().time - start_; }

    /// Takes the ticks to be another host's, going by two of its readings, of which the latest is fresh.
    void follow(const Reading& first, const Reading& latest);

private:
    void set_rate(const Reading& first, const Reading& latest);

    profile::Ticker ticker_;
    /// The time of day of moment 0.
    Nanoseconds start_ = 0;
    std::uint64_t anchor_tick_ = 0;
    double anchor_moment_ = 0;
    double nanoseconds_per_tick_ = 1;
    /// How far the other host's clock is ahead.
    std::optional<Nanoseconds> skew_;
};

} // namespace tutti::profiler
