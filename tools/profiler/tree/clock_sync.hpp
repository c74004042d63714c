#pragma once

#include "profiler/analysis/time.hpp"

#include <tuple>

namespace tutti::profiler {

/// A parent's answer to a ping.
struct Pong {
    Nanoseconds asked = 0;
    Nanoseconds now = 0;
    Nanoseconds error = 0;

    static auto wire(auto& self) { return std::tie(self.asked, self.now, self.error); }
};

/// Sets a host's clock by its parent's, by Cristian's method: the parent's reading is taken to lie halfway through the
/// round trip. A reading replaces the last one if its error is less than that one's may have grown to, by drift.
class ClockSync {
public:
    explicit ClockSync(HostClock& clock) : clock_(clock) {}

    /// `now` is the unset time.
    void take(const Pong& pong, Nanoseconds now) {
        // Crystals that nothing disciplines differ by some tens in a million.
        constexpr Nanoseconds time_per_drift = 20'000;
        const Nanoseconds error = (now - pong.asked) / 2 + pong.error;
        if (set_at_ != 0 && error > clock_.error() + (now - set_at_) / time_per_drift)
            return;
        set_at_ = now;
        clock_.set(pong.now - (pong.asked + now) / 2, error);
    }

private:
    HostClock& clock_;
    Nanoseconds set_at_ = 0;
};

} // namespace tutti::profiler
