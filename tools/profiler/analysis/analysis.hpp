#pragma once

#include "profiler/analysis/track.hpp"

#include <list>

namespace tutti::profiler {

/// One process at one moment.
struct ProcessFigures {
    ProcessFacts facts;
    std::vector<ThreadFigures> threads;
    Sample sample;
    /// Whether it has written over some of its events.
    bool is_spoilt = false;
};

/// A process whose events are coming in. Whoever uses it holds its mutex.
struct Process {
    std::mutex mutex;
    ProcessFacts facts;
    Sequencer sequencer;
    std::list<Track> tracks;
    bool is_spoilt = false;
};

/// All that is known so far of one node's processes. Analysers add to it side by side.
class Analysis {
public:
    explicit Analysis(TraceSink trace = {}) : trace_(std::move(trace)) {}

    /// Throws if the author makes no sense.
    std::pair<Process*, Track*> add_track(const profile::Author& author);
    /// Of the processes that have made a call, in order.
    std::vector<ProcessFigures> snapshot();

    Sites& sites() { return sites_; }
    const TraceSink& trace() const { return trace_; }

private:
    TraceSink trace_;
    Sites sites_;
    std::mutex mutex_;
    std::map<ProcessName, Process> processes_;
};

} // namespace tutti::profiler
