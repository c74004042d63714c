#pragma once

#include "profiler/analysis/late_arrivals.hpp"
#include "profiler/analysis/late_senders.hpp"
#include "profiler/analysis/timeline.hpp"

#include <optional>
#include <span>

namespace tutti::profiler {

class Trace;

struct Usage {
    Count calls = 0;
    Count bytes = 0;
    Nanoseconds time = 0;
    Nanoseconds longest = 0;

    void add(const Usage& other) {
        calls += other.calls;
        bytes += other.bytes;
        time += other.time;
        longest = std::max(longest, other.longest);
    }
};

struct Flow {
    Count messages = 0;
    Count bytes = 0;

    void add(const Flow& other) {
        messages += other.messages;
        bytes += other.bytes;
    }
};

/// Class k holds the sizes that take k bits.
using FlowBySize = std::array<Flow, 64>;

/// What a track hands on, to be paired with what other ranks did.
struct Encounters {
    std::vector<std::pair<MessageKey, MessageEnd>> messages;
    std::vector<Arrival> arrivals;
};

/// What one thread of the program has done, reduced as its events come. It believes none of them, since a program
/// that crashes may have written anywhere.
class Track {
public:
    struct Site {
        SiteId id = 0;
        Category category{};
        Usage usage;
    };

    struct Partner {
        Flow out;
        /// By one-sided gets. Messages count at their sender.
        Flow in;
        Nanoseconds work_at_send = 0;
        Nanoseconds work_at_receive = 0;
    };

    struct Call {
        SiteId site = 0;
        Nanoseconds begin = 0;
        Nanoseconds end = 0;
    };

    /// `trace` may be null.
    Track(int rank, int thread, int ranks, const Stopwatch& stopwatch, Sites& sites, Trace* trace)
        : rank(rank), thread(thread), stopwatch(stopwatch), ranks_(ranks), all_sites_(sites), trace_(trace) {}

    void take(std::span<const profile::Event> events, Encounters& encounters);
    /// The process has ended, in the call `open` unless that has no beginning.
    void close(const profile::Event& open);

    /// Oldest first.
    std::vector<Call> recent_calls() const;

    const int rank;
    const int thread;
    Stopwatch stopwatch;
    Count calls = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    /// Outside calls, the time that it had a CPU or slept, and the time that it did not.
    Nanoseconds work = 0;
    Nanoseconds stolen = 0;
    /// In calls too, the time that it waited for the analyser, and for a CPU.
    Nanoseconds stalled = 0;
    Nanoseconds queued = 0;
    bool has_died_in_call = false;
    std::vector<Site> sites;
    std::unordered_map<int, Partner> partners;
    FlowBySize sizes{};
    Timeline timeline;

private:
    void continue_definition(const profile::Event& piece);
    void define();
    Call account_for(const profile::Event& event, Nanoseconds call_end);
    void follow_acts(const Call& call, Encounters& encounters);
    void follow_receives(const Call& call, Encounters& encounters);
    Partner& partner(int peer);
    void count_message(Flow& flow, Count bytes);

    int ranks_;
    Sites& all_sites_;
    Trace* trace_;

    /// The definition that is coming in, if the header says that there are more bytes than these.
    profile::Event header_{};
    std::string definition_;
    /// The events so far of the current call.
    std::vector<profile::Event> acts_;
    Nanoseconds work_at_collective_ = 0;
    /// A probe does the waiting for the receive that follows it.
    std::optional<Call> probe_;
    std::pair<int, Partner*> recent_partner_{profile::nobody, nullptr};
    std::array<Call, 8> recent_calls_{};
};

} // namespace tutti::profiler
