#pragma once

#include "profiler/analysis/feed.hpp"

#include <thread>

namespace tutti::profiler {

/// A thread that reduces the events of some of the program's threads. It sleeps until a trace buffer fills.
class Analyser {
public:
    Analyser(Analysis& analysis, const HostClock& clock)
        : analysis_(analysis), clock_(clock), thread_([this] { run(); }) {}
    /// Analyses all that has been written.
    ~Analyser();

    void adopt(os::Descriptor socket);
    Count adopted() const { return adopted_; }

private:
    void run();
    /// False once it has been told to finish.
    bool take_orders();
    void wake() const;

    Analysis& analysis_;
    const HostClock& clock_;
    std::list<Feed> feeds_;
    Count adopted_ = 0;

    os::Pipe bell_ = os::make_pipe();
    std::mutex mutex_;
    std::list<Feed> new_feeds_;
    bool is_finishing_ = false;
    std::thread thread_;
};

} // namespace tutti::profiler
