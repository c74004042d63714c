#pragma once

#include "profiler/analysis/timeline.hpp"

namespace tutti::profiler {

/// What the calls at a site have come to.
struct Usage {
    Count calls = 0;
    Count bytes = 0;
    Nanoseconds time = 0;
    Nanoseconds longest = 0;
    /// For how long the thread had no CPU: in them, and in the work before them.
    Nanoseconds starved = 0;
    Nanoseconds starved_before = 0;
    /// Tests and probes that found nothing.
    Count misses = 0;
    /// The bytes of the sends and collectives that they completed.
    Count completed_bytes = 0;
    /// The time in waits that came straight after their requests' starts.
    Nanoseconds unoverlapped = 0;
    Count sends = 0;
    Count receives = 0;
    /// The small messages that came straight after another for the same peer, and the time of their calls.
    Count in_bursts = 0;
    Nanoseconds burst_time = 0;
    Count file_accesses = 0;
    /// See Deed::accessed_file.
    Count file_pieces = 0;

    void add(const Usage& other);
    static auto wire(auto& self) {
        return std::tie(self.calls, self.bytes, self.time, self.longest, self.starved, self.starved_before, self.misses,
                        self.completed_bytes, self.unoverlapped, self.sends, self.receives, self.in_bursts,
                        self.burst_time, self.file_accesses, self.file_pieces);
    }
};

struct Flow {
    Count messages = 0;
    Count bytes = 0;

    void add(const Flow& other) {
        messages += other.messages;
        bytes += other.bytes;
    }
    static auto wire(auto& self) { return std::tie(self.messages, self.bytes); }
};

/// Class k holds the sizes that take k bits.
using FlowBySize = std::array<Flow, 64>;

struct SiteFigures {
    SiteId id = 0;
    Category category{};
    Usage usage;
    /// The weight of each path's samples.
    std::map<PathId, double> paths;
};

struct PeerFigures {
    Flow out;
    /// By one-sided gets. Messages count at their sender.
    Flow in;
};

struct Span {
    SiteId site = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;

    Nanoseconds length() const { return end - begin; }
};

/// What one thread of the program has done. None of it grows with the length of the run.
struct ThreadFigures {
    /// Without its pauses.
    Nanoseconds length() const { return end - begin - paused; }
    Nanoseconds time_in_calls() const { return length() - work - stolen; }
    /// Oldest first.
    std::vector<Span> last_calls() const;

    /// Those that were recorded, and all.
    Count calls = 0;
    Count all_calls = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    Nanoseconds paused = 0;
    /// Outside calls, the time that it had a CPU or slept, and the time that it did not.
    Nanoseconds work = 0;
    Nanoseconds stolen = 0;
    /// In calls too, the time that it waited for the analyser, and for a CPU.
    Nanoseconds stalled = 0;
    Nanoseconds queued = 0;
    bool has_died_in_call = false;
    std::vector<SiteFigures> sites;
    std::map<ProcessName, PeerFigures> peers;
    FlowBySize sizes{};
    Timeline timeline;
    /// A ring.
    std::array<Span, 8> recent_calls{};
};

} // namespace tutti::profiler
