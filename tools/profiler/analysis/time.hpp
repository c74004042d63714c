#pragma once

#include "profile/ticks.hpp"

#include <atomic>

namespace tutti::profiler {

/// A length of time, or a moment counted from the start of the root's profiler.
using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds microsecond = 1000;
inline constexpr Nanoseconds millisecond = 1000 * microsecond;
inline constexpr Nanoseconds second = 1000 * millisecond;
/// A shorter wait is the cost of communicating.
inline constexpr Nanoseconds shortest_delay = 20 * microsecond;

inline double ratio(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

inline Nanoseconds scaled(Nanoseconds time, double factor) {
    return static_cast<Nanoseconds>(static_cast<double>(time) * factor);
}

/// Turns a host's recent ticks into moments.
struct Stopwatch {
    /// A tick that makes no sense gives a moment that at least overflows nothing.
    Nanoseconds moment_of(std::uint64_t tick) const {
        const auto ticks = static_cast<double>(static_cast<std::int64_t>(tick - anchor_tick));
        const double moment = anchor_moment + ticks * nanoseconds_per_tick;
        return moment > 0 && moment < 1e17 ? static_cast<Nanoseconds>(moment) : 0;
    }

    std::uint64_t anchor_tick = 0;
    double anchor_moment = 0;
    double nanoseconds_per_tick = 1;
};

/// This host's monotonic clock, set to the root's. Any thread may use it.
class HostClock {
public:
    /// Takes a few milliseconds, to measure the rate of the ticks. It starts at 0.
    HostClock();

    static Nanoseconds unset_now() { return os::Clock::now().time_since_epoch().count(); }
    Nanoseconds now() const { return unset_now() + offset_; }
    Stopwatch stopwatch() const;

    /// How far it may be from the root's.
    Nanoseconds error() const { return error_; }
    void set(Nanoseconds offset, Nanoseconds error);

private:
    profile::Ticker ticker_;
    profile::Ticker::Reading first_ = ticker_.read();
    std::atomic<Nanoseconds> offset_ = -first_.time;
    std::atomic<Nanoseconds> error_ = 0;
};

} // namespace tutti::profiler
