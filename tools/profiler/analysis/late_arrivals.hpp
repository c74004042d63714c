#pragma once

#include "profiler/analysis/delays.hpp"

#include <deque>
#include <unordered_map>

namespace tutti::profiler {

/// One member's call of a collective, or of what frees the context.
struct Arrival {
    profile::Deed deed{};
    int members = 0;
    std::uint64_t context = 0;
    int rank = 0;
    SiteId site = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    /// The thread's work since it started.
    Nanoseconds work = 0;
};

/// Gathers the members' calls of each collective, and finds those that waited for a late one.
class LateArrivals {
public:
    void add(const Arrival& arrival);
    const DelayTable& delays() const { return delays_; }
    /// How many calls were given up on, to bound the memory.
    Count abandoned() const { return abandoned_; }

private:
    struct Member {
        Count calls = 0;
        /// Its work up to here has been accounted for.
        Nanoseconds settled_work = 0;
    };

    /// Members call a context's collectives in the same order.
    struct Context {
        std::unordered_map<int, Member> members;
        /// The collectives that some member has yet to call, and how many went before them.
        std::deque<std::vector<Arrival>> open;
        Count closed = 0;
        int departures = 0;
    };

    void judge(Context& context, std::vector<Arrival>& arrivals);
    void abandon_all();

    std::unordered_map<std::uint64_t, Context> contexts_;
    Count pending_ = 0;
    Count abandoned_ = 0;
    DelayTable delays_;
};

} // namespace tutti::profiler
