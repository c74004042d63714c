#pragma once

#include "profiler/analysis/exchanges.hpp"
#include "profiler/trace/batch.hpp"

namespace tutti::profiler {

/// What a process's threads have in common.
struct ProcessFacts {
    profile::Author author;
    /// Empty unless VMPI has divided the job.
    std::string partition;
    /// Empty unless it has waited for a CPU.
    profile::CpuUse cpu_use;
};

/// Reduces one thread's events as they come. It believes none of them, since a program that crashes may have written
/// anywhere.
class Track {
public:
    Track(ProcessFacts& process, int thread, Sequencer& sequencer, Sites& sites, bool is_traced);
    Track(const Track&) = delete;

    /// Throws if they make no sense.
    void take(std::span<const profile::Event> events, const Stopwatch& stopwatch);
    /// The process has ended in this call.
    void close(std::size_t site, Nanoseconds begin, Nanoseconds end);
    /// What has been taken since it was last asked, if it is traced.
    TraceBatch take_batch();

    ThreadFigures figures;

private:
    /// What precedes the last event of the current call, apart from its acts.
    struct Circumstances {
        /// Of the next act's peer, or 0 for this process's.
        JobId job = 0;
        bool follows_pause = false;
        Nanoseconds starved_before = 0;
        Nanoseconds starved_within = 0;
        std::optional<std::pair<PathId, Count>> path;
    };

    /// Tests and probes that have found nothing, with little else between them.
    struct PollingLoop {
        Nanoseconds begin = 0;
        /// The work between them.
        Nanoseconds lapses = 0;
    };

    void take_deed(const profile::Event& event);
    void continue_definition(const profile::Event& piece);
    void define();
    void end_call(std::size_t site, Nanoseconds begin, Nanoseconds end);
    /// Accounts for the time before a call, and returns from when on it counts as the call's.
    Nanoseconds bridge_gap(Nanoseconds begin, bool polls);
    void add_usage(SiteFigures& site, const Span& span, bool polls);

    ProcessFacts& process_;
    Sequencer& sequencer_;
    Sites& all_sites_;
    Exchanges exchanges_;
    std::optional<TraceBatch> batch_;

    /// By the thread's numbers.
    std::vector<char> sites_poll_;
    std::vector<PathId> paths_;
    /// The definition that is coming in, if the header says that there are more bytes than these.
    profile::Event header_{};
    std::string definition_;
    std::vector<Act> acts_;
    Circumstances circumstances_;
    bool is_paused_ = false;
    /// As the figures', but in pauses too, and not in a polling loop.
    Nanoseconds work_ = 0;
    std::optional<PollingLoop> loop_;
};

} // namespace tutti::profiler
