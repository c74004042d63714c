#include "profiler/analysis/time.hpp"

#include <unistd.h>

namespace tutti::profiler {

HostClock::HostClock() {
    ::usleep(3000);
}

Stopwatch HostClock::stopwatch() const {
    const profile::Ticker::Reading latest = ticker_.read();
    return {latest.tick, static_cast<double>(latest.time + offset_),
            ratio(latest.time - first_.time, static_cast<std::int64_t>(latest.tick - first_.tick))};
}

void HostClock::set(Nanoseconds offset, Nanoseconds error) {
    offset_ = offset;
    error_ = error;
}

} // namespace tutti::profiler
