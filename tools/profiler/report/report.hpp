#pragma once

#include "profiler/analysis/analysis.hpp"

namespace tutti::profiler {

/// What is known of the run from outside its events.
struct Run {
    std::vector<std::string> command;
    int analysers = 0;
    /// Nothing while it runs.
    std::optional<int> exit_status;
};

struct Finding {
    /// late_sender, late_arrival or imbalance.
    std::string kind;
    std::string text;
    std::vector<int> culprits;
    /// Empty for an imbalance.
    Line line;
    /// Of the run.
    double share = 0;
};

struct LineReport {
    Line line;
    Usage usage;
    Delays delays;
    /// How many ranks call it, and the one that spends longest there.
    int callers = 0;
    int slowest_rank = 0;
    Nanoseconds slowest_time = 0;
};

struct CallReport {
    Usage usage;
    Nanoseconds waited = 0;
    /// The costliest first, and at least one.
    std::vector<LineReport> lines;
};

/// A rank with several threads is shown by the one that spends longest in calls.
struct RankReport {
    int rank = 0;
    int threads = 0;
    Nanoseconds length = 0;
    Nanoseconds work = 0;
    Nanoseconds stolen = 0;
    TimeByCategory in_calls{};
};

struct Traffic {
    int from = 0;
    int to = 0;
    Flow flow;
};

/// Ranks that stood in the same place when the job failed.
struct Standstill {
    struct Call {
        Line line;
        Nanoseconds begin = 0;
        Nanoseconds length = 0;
    };

    std::string text;
    std::vector<int> ranks;
    /// Of the first of them.
    std::vector<Call> last_calls;
};

/// The time that a row's ranks spent in a bin, by category, and last outside calls.
using TimelineCell = std::array<Nanoseconds, category_count + 1>;

/// Everything that is shown. Only `ranks` grows with the job, and nothing with the run's length.
struct Report {
    Run run;
    int size = 0;
    Nanoseconds length = 0;
    Count events = 0;
    std::vector<Finding> findings;
    /// What the reader should know of the measurement.
    std::vector<std::string> notes;
    std::vector<Standstill> standstills;
    /// The costliest first.
    std::vector<CallReport> calls;
    /// Those that have been heard from, in order.
    std::vector<RankReport> ranks;

    /// The matrix is between blocks of this many ranks.
    int ranks_per_cell = 1;
    std::vector<Traffic> matrix;
    std::vector<Traffic> heaviest_pairs;
    FlowBySize sizes{};

    int ranks_per_row = 1;
    Nanoseconds bin_width = 0;
    std::vector<std::vector<TimelineCell>> timeline;

    /// The sum of the ranks' lengths, of which shares are taken.
    Nanoseconds total_time() const;
};

Report make_report(Analysis& analysis, const Run& run);

} // namespace tutti::profiler
