#pragma once

#include "profiler/reduction/summary.hpp"

#include <optional>

namespace tutti::profiler {

/// What is known of the run from outside its events.
struct Run {
    std::vector<std::string> command;
    /// Nothing while it runs.
    std::optional<int> exit_status;
};

struct Finding {
    /// docs/profiling.md lists them.
    std::string kind;
    std::string text;
    std::string remedy;
    /// Empty if it is no particular rank's doing.
    std::vector<int> culprits;
    /// Empty for an imbalance.
    Line line;
    /// Of the run.
    double share = 0;
    /// The callers that most of that time has in common.
    Path path;
};

struct LineReport : LineSummary {
    /// The time that went neither on waiting for a late rank nor on waiting for a CPU.
    Nanoseconds transfer_time() const { return std::max<Nanoseconds>(usage.time - delays.waited - usage.starved, 0); }

    Line line;
};

struct CallReport {
    Usage usage;
    Nanoseconds waited = 0;
    /// The costliest first, and at least one.
    std::vector<LineReport> lines;
};

/// One of a job's programs or partitions. Its ranks are compared only with each other.
struct Program {
    std::string name;
    bool is_spawned = false;
    std::vector<int> ranks;
};

/// The factors of the POP Centre of Excellence. Each is from 0 to 1.
struct Efficiency {
    double parallel() const { return load_balance * serialisation * transfer; }

    double load_balance = 1;
    double serialisation = 1;
    double transfer = 1;
};

/// A frame in the tree of call paths, whose leaves are calls. A parent precedes its children.
struct PathNode {
    /// -1 for a root.
    int parent = -1;
    Frame frame;
    /// In the calls below it.
    Nanoseconds time = 0;
};

struct StandstillReport : Standstill {
    bool is_inside = false;
    std::string text;
};

/// Everything that is shown. Only `ranks` grows with the job, and nothing with the run's length.
struct Report {
    /// Sums over the ranks. Shares are taken of the first.
    Nanoseconds total_time() const;
    Nanoseconds time_in_calls() const;
    /// It must have been heard from.
    const RankSummary& row_of(int rank) const;

    Run run;
    int size = 0;
    Nanoseconds length = 0;
    Count events = 0;
    int analysers = 0;
    Efficiency efficiency;
    std::vector<Finding> findings;
    /// What the reader should know of the measurement.
    std::vector<std::string> notes;
    std::vector<StandstillReport> standstills;
    /// The costliest first.
    std::vector<CallReport> calls;
    std::map<SiteId, Line> origins;
    std::vector<PathNode> paths;
    /// Those that have been heard from, in order.
    std::vector<RankSummary> ranks;
    std::vector<Program> programs;

    /// The matrix is between blocks of this many ranks.
    int ranks_per_cell = 1;
    std::vector<Traffic> matrix;
    /// The heaviest of each rank's, and the heaviest first.
    std::vector<Traffic> pairs;
    FlowBySize sizes{};

    int ranks_per_row = 1;
    Nanoseconds bin_width = 0;
    std::vector<std::vector<TimelineCell>> timeline;
};

Report make_report(const Extent& extent, Summary summary, const Run& run);

} // namespace tutti::profiler
