#pragma once

#include "profile/ticks.hpp"
#include "profile/trace_buffer.hpp"

#include <pthread.h>

#include <mutex>

namespace tutti::profile {

/// What an event forwarder sends ahead of each run of events. The hosts of a job store numbers alike.
struct EventBatch {
    std::uint64_t label = trace_buffer_label;
    Author author;
    /// When the event forwarder started, and now.
    Ticker::Reading first;
    Ticker::Reading latest;
    std::uint64_t stalled_microseconds = 0;
    std::uint64_t queued_microseconds = 0;
    Event open{};
    std::uint32_t events = 0;
    /// Whether the analyser is to answer with a byte.
    std::uint32_t wants_receipt = 0;
};

/// On a host other than the profiler's, a thread that stands in for the analyser: it empties a trace buffer into a
/// tunnel through the launcher. It lasts as long as its recorder, but its thread only as long as the one that records,
/// so that it keeps no process alive.
class EventForwarder {
public:
    /// The recorder rings `bell` as it would an analyser's socket.
    EventForwarder(TraceBuffer& trace_buffer, os::Descriptor bell, os::Descriptor tunnel);

    void start();
    /// Sends what is left, and joins the thread. `ringer` is the other end of the bell.
    void stop(const os::Descriptor& ringer);

    /// Waits until the analysers have all that this process has written, since the tunnels may close when it ends.
    static void deliver_all();

private:
    void run();
    /// False if the profiler has gone.
    bool deliver(bool wants_receipt);

    TraceBuffer& trace_buffer_;
    os::Descriptor bell_;
    os::Descriptor tunnel_;
    Ticker ticker_;
    std::mutex mutex_;
    EventBatch last_;
    pthread_t thread_{};
    std::atomic<bool> is_stopping_ = false;
    EventForwarder* previous_ = nullptr;
};

} // namespace tutti::profile
