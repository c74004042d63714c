#include "profiler/analysis/time.hpp"

#include "base/error.hpp"

#include <unistd.h>

namespace tutti::profiler {

Stopwatch::Stopwatch() {
    const Reading first = ticker_.read();
    start_ = first.time;
    anchor_tick_ = first.tick;
    ::usleep(3000);
    set_rate(first, ticker_.read());
}

void Stopwatch::follow(const Reading& first, const Reading& latest) {
    // It falls in the year 2116, and keeps the differences below from overflow.
    constexpr Nanoseconds end_of_time = Nanoseconds{1} << 62;
    if (first.time < 0 || latest.time < 0 || latest.time > end_of_time)
        fail(ErrorClass::other, "a host's clock makes no sense");
    // Clocks that are kept in step agree better than a message could tell, so only an impossible reading is corrected.
    const Nanoseconds lead = latest.time - start_ - now();
    skew_ = skew_.value_or(lead > 0 || lead < -second ? lead : 0);
    anchor_tick_ = latest.tick;
    anchor_moment_ = static_cast<double>(latest.time - start_ - *skew_);
    set_rate(first, latest);
}

void Stopwatch::set_rate(const Reading& first, const Reading& latest) {
    nanoseconds_per_tick_ = ratio(latest.time - first.time, static_cast<std::int64_t>(latest.tick - first.tick));
}

} // namespace tutti::profiler
