#pragma once

#include "profiler/analysis/figures.hpp"
#include "profiler/reduction/delays.hpp"

namespace tutti::profiler {

struct LineSummary {
    void add(const LineSummary& other);
    /// Keeps the costliest paths.
    void limit_paths();
    static auto wire(auto& self) {
        return std::tie(self.usage, self.delays, self.callers, self.slowest_rank, self.slowest_time, self.paths);
    }

    Usage usage;
    Delays delays;
    /// How many ranks call it, and the one that spends longest there.
    int callers = 0;
    int slowest_rank = 0;
    Nanoseconds slowest_time = 0;
    /// Its time, as the samples divide it. The empty path has what they do not.
    std::map<Path, Nanoseconds> paths;
};

struct Traffic {
    int from = 0;
    int to = 0;
    Flow flow;

    static auto wire(auto& self) { return std::tie(self.from, self.to, self.flow); }
};

/// Who else in the job wants a rank's CPUs, if there are too few for all.
enum class Crowding : std::uint8_t { none, by_ranks, by_threads };

/// A rank with several threads is shown by the one that spends longest in calls.
struct RankSummary {
    static constexpr std::size_t most_pairs = 10;

    static auto wire(auto& self) {
        return std::tie(self.rank, self.node, self.threads, self.job, self.app_number, self.program, self.length,
                        self.paused, self.work, self.stolen, self.queued, self.stalled, self.waited, self.in_calls,
                        self.crowding, self.cpus, self.heaviest_pairs);
    }

    int rank = 0;
    int node = 0;
    int threads = 0;
    JobId job = 0;
    int app_number = 0;
    /// Or its partition's name.
    std::string program;
    /// See ThreadFigures.
    Nanoseconds length = 0;
    Nanoseconds paused = 0;
    Nanoseconds work = 0;
    Nanoseconds stolen = 0;
    Nanoseconds queued = 0;
    Nanoseconds stalled = 0;
    /// For late ranks. Under thinning, only the sum over all ranks means anything.
    Nanoseconds waited = 0;
    TimeByCategory in_calls{};
    Crowding crowding{};
    /// If it is crowded. As in "0-3".
    std::string cpus;
    std::vector<Traffic> heaviest_pairs;
};

/// Where a rank stood at its end.
struct Ending {
    bool is_inside = false;
    Line line;

    auto operator<=>(const Ending&) const = default;
    static auto wire(auto& self) { return std::tie(self.is_inside, self.line); }
};

/// The ranks that have one ending.
struct Standstill {
    struct Call {
        Line line;
        Nanoseconds begin = 0;
        Nanoseconds length = 0;

        static auto wire(auto& self) { return std::tie(self.line, self.begin, self.length); }
    };

    /// The lowest is first.
    std::vector<int> ranks;
    /// Of that one.
    std::vector<Call> last_calls;

    static auto wire(auto& self) { return std::tie(self.ranks, self.last_calls); }
};

/// The time that a row's ranks spent in a bin, by category, and last outside calls.
using TimelineCell = std::array<Nanoseconds, category_count + 1>;

/// How a run's ranks and time are put into the matrix and the timeline.
struct Grid {
    explicit Grid(const Extent& extent);

    int ranks_per_cell;
    int ranks_per_row;
    /// As a Timeline's.
    int scale;
    Count first_bin;
    Count bins;
};

/// What some ranks have done. It grows with their number and with the program's size, but not with their events.
struct Summary {
    void merge(Summary other);
    static auto wire(auto& self) {
        return std::tie(self.events, self.analysers, self.lines, self.origins, self.ranks, self.matrix, self.sizes,
                        self.timeline, self.standstills, self.is_spoilt);
    }

    Count events = 0;
    int analysers = 0;
    std::map<Line, LineSummary> lines;
    /// Each site's line, for the blames that name it.
    std::map<SiteId, Line> origins;
    std::vector<RankSummary> ranks;
    /// By the cells from and to which it goes.
    std::map<std::array<int, 2>, Flow> matrix;
    FlowBySize sizes{};
    /// By row.
    std::map<int, std::vector<TimelineCell>> timeline;
    std::map<Ending, Standstill> standstills;
    bool is_spoilt = false;
};

} // namespace tutti::profiler
