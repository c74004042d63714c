#pragma once

#include "profiler/analysis/track.hpp"

#include <functional>
#include <list>
#include <shared_mutex>

namespace tutti::profiler {

/// All that is known of the run so far. Analysers add to it side by side, each to tracks of its own.
class Analysis {
public:
    struct State {
        int ranks = 0;
        std::list<Track> tracks;
        LateSenders late_senders;
        LateArrivals late_arrivals;
        /// How many threads belong to other jobs, and how many trace buffers the program has spoilt.
        int strangers = 0;
        std::atomic<int> spoilt = 0;
    };

    /// For the tracks that are added from now on.
    void trace_to(Trace& trace) { trace_ = &trace; }

    /// Null for a process of any job but the first to be heard from.
    Track* add_track(profile::Author author);
    /// Runs `change(encounters)`, which feeds one track, and pairs what that leaves in `encounters`, which is scratch.
    void update(Encounters& encounters, const std::function<void(Encounters&)>& change);
    void note_spoilt_trace_buffer() { ++state_.spoilt; }

    /// Analysers wait meanwhile.
    void inspect(const std::function<void(const State&)>& look);
    Sites& sites() { return sites_; }

private:
    Trace* trace_ = nullptr;
    Stopwatch stopwatch_;
    Sites sites_;
    /// Analysers share it. Whoever wants it alone holds the turnstile, or a stream of them could keep it out for ever.
    std::shared_mutex mutex_;
    std::mutex turnstile_;
    std::mutex pairing_mutex_;
    JobId job_ = 0;
    std::map<int, int> threads_by_rank_;
    State state_;
};

} // namespace tutti::profiler
