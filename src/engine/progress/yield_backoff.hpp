#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

namespace tutti::engine {

/// Chooses between yielding and sleeping. A yield to a process that computes costs its whole time slice, whereas a
/// sleeper that is woken runs at once; but among processes that all wait, yields are several times quicker. So a slow
/// yield turns the next few waits into sleeps, and more of them each time that yielding fails again soon.
class YieldBackoff {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// Is asked once for each wait.
    bool should_sleep(Time now) {
        if (sleeps_left_ > 0 && now < sleeps_until_) {
            --sleeps_left_;
            return true;
        }
        if (++waits_with_yields_ == waits_to_forget)
            next_sleeps_ = fewest_sleeps;
        return false;
    }

    void note_yield(Time start, Time end) {
        if (end - start <= slow_yield)
            return;
        // Several in one wait are one failure.
        if (waits_with_yields_ > 0)
            sleeps_left_ = std::exchange(next_sleeps_, std::min(growth * next_sleeps_, most_sleeps));
        sleeps_until_ = end + longest_pause;
        waits_with_yields_ = 0;
    }

private:
    static constexpr std::chrono::milliseconds slow_yield{1};
    static constexpr std::chrono::milliseconds longest_pause{30};
    static constexpr int fewest_sleeps = 2;
    static constexpr int most_sleeps = 1 << 13;
    static constexpr int growth = 4;
    /// As many sleeps would have cost what a time slice does.
    static constexpr unsigned waits_to_forget = 64;

    int sleeps_left_ = 0;
    int next_sleeps_ = fewest_sleeps;
    unsigned waits_with_yields_ = 0;
    Time sleeps_until_;
};

} // namespace tutti::engine
