#include "profiler/report/report.hpp"

#include "base/rank_list.hpp"
#include "profiler/findings/findings.hpp"
#include "profiler/report/paths.hpp"
#include "profiler/report/words.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

namespace tutti::profiler {
namespace {

constexpr std::size_t most_standstills = 16;
constexpr std::size_t most_programs_named = 8;

template <typename T, typename Key>
void sort_by_falling(std::vector<T>& items, Key key) {
    std::stable_sort(items.begin(), items.end(), [&](const T& left, const T& right) { return key(left) > key(right); });
}

std::vector<CallReport> calls_of(std::map<Line, LineSummary>&& lines) {
    std::vector<CallReport> calls;
    for (auto& [line, all] : lines) {
        // An estimate may come out higher, and a loop of tests may spend some of its wait at other sites.
        all.delays.waited = std::min(all.delays.waited, all.usage.time);
        all.delays.for_work = std::min(all.delays.for_work, all.delays.waited);
        if (all.usage.calls == 0)
            continue;
        if (calls.empty() || calls.back().lines.front().line.call != line.call)
            calls.emplace_back();
        calls.back().usage.add(all.usage);
        calls.back().waited += all.delays.waited;
        calls.back().lines.push_back({std::move(all), line});
    }
    for (CallReport& call : calls)
        sort_by_falling(call.lines, [](const LineReport& line) { return line.usage.time; });
    sort_by_falling(calls, [](const CallReport& call) { return call.usage.time; });
    return calls;
}

std::vector<Program> programs_of(const std::vector<RankSummary>& ranks, const Extent& extent) {
    std::vector<Program> programs;
    std::map<std::tuple<JobId, int, std::string>, std::size_t> places;
    for (const RankSummary& row : ranks) {
        const auto [entry, is_new] = places.try_emplace({row.job, row.app_number, row.program}, programs.size());
        if (is_new)
            programs.push_back({row.program, std::ranges::find(extent.jobs, row.job, &JobExtent::id)->is_spawned});
        programs[entry->second].ranks.push_back(row.rank);
    }
    return programs;
}

/// On an ideal network a rank would only compute and wait for late ranks, and the run could not be shorter than the
/// busiest one's computing. A spawned job may run for part of the time, so each program has its own, by its ranks'
/// weight.
Efficiency efficiency_of(const Report& report) {
    Nanoseconds useful = 0;
    Nanoseconds balanced = 0;
    Nanoseconds ideal = 0;
    Nanoseconds real = 0;
    for (const Program& program : report.programs) {
        Nanoseconds busiest = 0;
        Nanoseconds longest = 0;
        Nanoseconds without_transfer = 0;
        for (const int rank : program.ranks) {
            const RankSummary& row = report.row_of(rank);
            useful += row.work + row.stolen;
            without_transfer += row.work + row.stolen + row.waited;
            busiest = std::max(busiest, row.work + row.stolen);
            longest = std::max(longest, row.length);
        }
        const Count ranks = std::ssize(program.ranks);
        balanced += ranks * busiest;
        ideal += std::clamp(without_transfer, ranks * busiest, ranks * longest);
        real += ranks * longest;
    }
    const auto factor = [](Nanoseconds part, Nanoseconds whole) { return whole > 0 ? ratio(part, whole) : 1; };
    return {factor(useful, balanced), factor(balanced, ideal), factor(ideal, real)};
}

void add_traffic(Report& report, const Summary& summary) {
    for (const auto& [cell, flow] : summary.matrix)
        report.matrix.push_back({cell[0], cell[1], flow});
    std::map<std::pair<int, int>, Flow> pairs;
    for (const RankSummary& row : report.ranks)
        for (const Traffic& pair : row.heaviest_pairs)
            pairs[{pair.from, pair.to}].add(pair.flow);
    for (const auto& [pair, flow] : pairs)
        report.pairs.push_back({pair.first, pair.second, flow});
    sort_by_falling(report.pairs, [](const Traffic& pair) { return pair.flow.bytes; });
    report.sizes = summary.sizes;
}

void add_timeline(Report& report, const Summary& summary, const Grid& grid) {
    if (summary.timeline.empty())
        return;
    report.bin_width = Nanoseconds{1} << grid.scale;
    report.timeline.assign(divide_rounding_up(report.size, grid.ranks_per_row), std::vector<TimelineCell>(grid.bins));
    for (const auto& [row, cells] : summary.timeline)
        report.timeline.at(row) = cells;
}

std::vector<StandstillReport> standstills_of(const Summary& summary) {
    std::vector<StandstillReport> groups;
    for (const auto& [ending, standstill] : summary.standstills) {
        StandstillReport& group = groups.emplace_back(StandstillReport{standstill, ending.is_inside});
        std::ranges::sort(group.ranks);
        group.text = fmt::format("{} ended {} {}, {}", ranks_text(group.ranks),
                                 ending.is_inside ? "in" : "some time after", ending.line.call, ending.line.place);
    }
    // The odd ones out are the likely cause.
    sort_by_falling(groups, [](const Standstill& group) { return -std::ssize(group.ranks); });
    groups.resize(std::min(groups.size(), most_standstills));
    return groups;
}

void note_ranks(Report& report) {
    std::vector<int> missing;
    for (int rank = 0; rank < report.size; ++rank)
        if (!std::ranges::binary_search(report.ranks, rank, {}, &RankSummary::rank))
            missing.push_back(rank);
    if (report.run.exit_status && report.ranks.empty())
        report.notes.emplace_back("no rank made a call of MPI or OpenSHMEM");
    else if (report.run.exit_status && !missing.empty())
        report.notes.push_back(fmt::format("nothing was recorded of {}", ranks_text(missing)));

    std::vector<std::string> programs;
    for (const Program& each : std::span(report.programs).first(std::min(report.programs.size(), most_programs_named)))
        programs.push_back(
            fmt::format("{}{} on {}", each.is_spawned ? "the spawned " : "", each.name, ranks_text(each.ranks)));
    if (programs.size() > 1)
        report.notes.push_back(fmt::format("the job ran {}{}", fmt::join(programs, "; "),
                                           report.programs.size() > programs.size() ? "; and more" : ""));
}

void note_measurement(Report& report, const Extent& extent, const Summary& summary) {
    Nanoseconds queued = 0;
    Nanoseconds stalled = 0;
    Nanoseconds paused = 0;
    for (const RankSummary& row : report.ranks) {
        queued += row.queued;
        stalled += row.stalled;
        paused += row.paused;
    }
    std::vector<std::string>& notes = report.notes;
    const Nanoseconds all = report.total_time() + paused;
    if (ratio(queued, all) >= 0.1 && std::ranges::count(report.findings, "shared_core", &Finding::kind) == 0)
        notes.push_back(
            fmt::format("ranks spent {} of the run waiting for a CPU: the machine is shared, or has too few cores",
                        percent_text(ratio(queued, all))));
    if (ratio(stalled, all) >= 0.02)
        notes.push_back(fmt::format(
            "ranks spent {} of the run waiting for the analysers; leave cores free for them, or raise --ratio",
            percent_text(ratio(stalled, all))));
    if (paused > 0)
        notes.push_back(fmt::format("the program turned recording off for {} of the run, which is left out",
                                    percent_text(ratio(paused, all))));
    if (extent.clock_error >= millisecond)
        notes.push_back(fmt::format("the hosts' clocks are known only to {}, and so are the waits between them",
                                    time_text(extent.clock_error)));
    if (summary.is_spoilt)
        notes.emplace_back("the program wrote over some of its own events, so that record ends early");
}

} // namespace

Nanoseconds Report::total_time() const {
    Nanoseconds total = 0;
    for (const RankSummary& rank : ranks)
        total += rank.length;
    return total;
}

Nanoseconds Report::time_in_calls() const {
    Nanoseconds total = 0;
    for (const RankSummary& rank : ranks)
        total += rank.length - rank.work - rank.stolen;
    return total;
}

const RankSummary& Report::row_of(int rank) const {
    return *std::ranges::lower_bound(ranks, rank, {}, &RankSummary::rank);
}

Report make_report(const Extent& extent, Summary summary, const Run& run) {
    const Grid grid(extent);
    Report report{run, extent.ranks(), extent.length(), summary.events, summary.analysers};
    report.ranks = std::move(summary.ranks);
    std::ranges::sort(report.ranks, {}, &RankSummary::rank);
    if (!report.ranks.empty())
        report.length -= std::ranges::min_element(report.ranks, {}, &RankSummary::paused)->paused;
    report.programs = programs_of(report.ranks, extent);
    report.efficiency = efficiency_of(report);
    report.calls = calls_of(std::move(summary.lines));
    report.origins = std::move(summary.origins);
    report.paths = path_tree_of(report.calls);
    report.ranks_per_cell = grid.ranks_per_cell;
    report.ranks_per_row = grid.ranks_per_row;
    add_traffic(report, summary);
    add_timeline(report, summary, grid);
    if (run.exit_status.value_or(0) != 0)
        report.standstills = standstills_of(summary);
    report.findings = find_faults(report);
    note_ranks(report);
    note_measurement(report, extent, summary);
    return report;
}

} // namespace tutti::profiler
