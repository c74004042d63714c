#include "profiler/time.hpp"

#include <unistd.h>

namespace tutti::profiler {
namespace {

struct Reading {
    std::uint64_t tick = 0;
    os::Clock::time_point time;
};

/// The tightest of several tries, since the thread may lose its CPU between the two clocks.
Reading read_both(const profile::Ticker& ticker) {
    Reading best;
    std::uint64_t narrowest = UINT64_MAX;
    for (int tries = 0; tries < 8; ++tries) {
        const Reading reading{ticker.now(), os::Clock::now()};
        if (const std::uint64_t width = ticker.now() - reading.tick; width < narrowest) {
            narrowest = width;
            best = reading;
        }
    }
    return best;
}

} // namespace

Stopwatch::Stopwatch() {
    const Reading first = read_both(ticker_);
    ::usleep(3000);
    const Reading last = read_both(ticker_);
    origin_ = first.tick;
    nanoseconds_per_tick_ = ratio((last.time - first.time).count(), static_cast<std::int64_t>(last.tick - first.tick));
}

} // namespace tutti::profiler
