#pragma once

#include "profile/journal.hpp"
#include "profile/ticks.hpp"

#include <pthread.h>

#include <mutex>

namespace tutti::profile {

/// What a courier sends ahead of each run of events. The hosts of a job store numbers alike.
struct Parcel {
    std::uint64_t label = journal_label;
    Author author;
    /// When the courier started, and now.
    Ticker::Reading first;
    Ticker::Reading latest;
    std::uint64_t stalled_microseconds = 0;
    std::uint64_t queued_microseconds = 0;
    Event open{};
    std::uint32_t events = 0;
    /// Whether the analyser is to answer with a byte.
    std::uint32_t wants_receipt = 0;
};

/// On a host other than the profiler's, a thread that stands in for the analyser: it empties a journal into a tunnel
/// through the launcher. It lasts as long as its recorder, but its thread only as long as the one that records, so that
/// it keeps no process alive.
class Courier {
public:
    /// The recorder rings `bell` as it would an analyser's socket.
    Courier(Journal& journal, os::Descriptor bell, os::Descriptor tunnel);

    void start();
    /// Sends what is left, and joins the thread. `ringer` is the other end of the bell.
    void stop(const os::Descriptor& ringer);

    /// Waits until the analysers have all that this process has written, since the tunnels may close when it ends.
    static void deliver_all();

private:
    void run();
    /// False if the profiler has gone.
    bool deliver(bool wants_receipt);

    Journal& journal_;
    os::Descriptor bell_;
    os::Descriptor tunnel_;
    Ticker ticker_;
    std::mutex mutex_;
    Parcel last_;
    pthread_t thread_{};
    std::atomic<bool> is_stopping_ = false;
    Courier* previous_ = nullptr;
};

} // namespace tutti::profile
