#pragma once

#include "profile/ticks.hpp"

namespace tutti::profiler {

/// A length of time, or a moment counted from the profiler's start.
using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds microsecond = 1000;
inline constexpr Nanoseconds millisecond = 1000 * microsecond;
inline constexpr Nanoseconds second = 1000 * millisecond;

inline double ratio(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

/// Turns this node's ticks into moments.
class Stopwatch {
public:
    /// Takes a few milliseconds, to measure the ticks' rate.
    Stopwatch();

    /// A tick that makes no sense gives a moment that at least overflows nothing.
    Nanoseconds moment_of(std::uint64_t tick) const {
        const double moment = static_cast<double>(static_cast<std::int64_t>(tick - origin_)) * nanoseconds_per_tick_;
        return moment > 0 && moment < 1e17 ? static_cast<Nanoseconds>(moment) : 0;
    }
    Nanoseconds now() const { return moment_of(ticker_.now()); }

private:
    profile::Ticker ticker_;
    std::uint64_t origin_ = 0;
    double nanoseconds_per_tick_ = 1;
};

} // namespace tutti::profiler
