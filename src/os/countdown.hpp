#pragma once

#include "os/descriptor.hpp"

#include <algorithm>

namespace tutti::os {

/// A time limit that does not run while this process is stopped, as when a scheduler suspends its job.
class Countdown {
public:
    explicit Countdown(Clock::duration limit) : left_(limit) {}

    /// Time counts only if this is asked again by next_look().
    bool has_run_out() {
        const Deadline before = std::exchange(last_look_, Clock::now());
        return (left_ -= std::min<Clock::duration>(last_look_ - before, step)) <= Clock::duration::zero();
    }
    Deadline next_look() const { return last_look_ + std::min<Clock::duration>(left_, step); }

private:
    static constexpr std::chrono::milliseconds step{500};

    Clock::duration left_;
    Deadline last_look_ = Clock::now();
};

} // namespace tutti::os
