#include "profiler/report/report.hpp"

#include "base/rank_list.hpp"
#include "profiler/report/findings.hpp"
#include "profiler/report/words.hpp"

#include <algorithm>
#include <tuple>

namespace tutti::profiler {
namespace {

constexpr int most_matrix_cells = 128;
constexpr int most_timeline_rows = 64;
constexpr std::size_t most_pairs = 10;
constexpr std::size_t most_standstills = 16;

using State = Analysis::State;
/// Sites that were first heard of while the others were being named.
const Line unnamed{"a new call", Category::setup, "a place not yet named"};

template <typename T, typename Key>
void sort_by_falling(std::vector<T>& items, Key key) {
    std::stable_sort(items.begin(), items.end(), [&](const T& left, const T& right) { return key(left) > key(right); });
}

Nanoseconds time_in_calls(const Track& track) {
    return track.end - track.begin - track.work - track.stolen;
}

class Reporter {
public:
    Reporter(const State& state, const std::vector<Line>& lines, Report& report)
        : state_(state), lines_(lines), report_(report) {
        for (const Track& track : state.tracks) {
            if (track.calls == 0)
                continue;
            threads_[track.rank].push_back(&track);
            begin_ = std::min(begin_, track.begin);
            end_ = std::max(end_, track.end);
            report.events += track.calls;
        }
        for (auto& [rank, tracks] : threads_)
            sort_by_falling(tracks, [](const Track* track) { return time_in_calls(*track); });
        report.size = state.ranks;
        report.length = std::max<Nanoseconds>(end_ - begin_, 0);
    }

    void add_ranks();
    void add_calls_and_findings();
    void add_traffic();
    void add_timeline();
    void add_standstills();
    void add_notes();

private:
    const Line& line_of(SiteId site) const { return site < lines_.size() ? lines_[site] : unnamed; }

    const State& state_;
    const std::vector<Line>& lines_;
    Report& report_;
    /// By rank, with the thread that stands for it first.
    std::map<int, std::vector<const Track*>> threads_;
    Nanoseconds begin_ = INT64_MAX;
    Nanoseconds end_ = 0;
};

void Reporter::add_ranks() {
    for (const auto& [rank, tracks] : threads_) {
        const Track& track = *tracks.front();
        RankReport row{rank, static_cast<int>(tracks.size()), track.end - track.begin, track.work, track.stolen};
        for (const Track::Site& site : track.sites)
            row.in_calls[static_cast<int>(site.category)] += site.usage.time;
        report_.ranks.push_back(row);
    }
}

void Reporter::add_calls_and_findings() {
    std::map<Line, LineReport> by_line;
    for (const auto& [rank, tracks] : threads_) {
        std::map<LineReport*, Nanoseconds> own_times;
        for (const Track* track : tracks) {
            for (const Track::Site& site : track->sites) {
                if (site.usage.calls == 0)
                    continue;
                LineReport& total = by_line[line_of(site.id)];
                total.usage.add(site.usage);
                own_times[&total] += site.usage.time;
            }
        }
        for (const auto& [total, time] : own_times)
            if (++total->callers == 1 || time > total->slowest_time)
                std::tie(total->slowest_rank, total->slowest_time) = std::pair(rank, time);
    }
    for (const DelayTable* table : {&state_.late_senders.delays(), &state_.late_arrivals.delays()})
        for (const auto& [site, delays] : table->by_site())
            by_line[line_of(site)].delays.add(delays);

    for (auto& [line, total] : by_line) {
        total.line = line;
        if (report_.calls.empty() || report_.calls.back().lines.front().line.call != line.call)
            report_.calls.emplace_back();
        CallReport& call = report_.calls.back();
        call.usage.add(total.usage);
        call.waited += total.delays.waited;
        call.lines.push_back(std::move(total));
    }
    for (CallReport& call : report_.calls)
        sort_by_falling(call.lines, [](const LineReport& line) { return line.usage.time; });
    sort_by_falling(report_.calls, [](const CallReport& call) { return call.usage.time; });
    report_.findings = find_faults(report_, [this](SiteId site) { return line_of(site); });
    sort_by_falling(report_.findings, [](const Finding& finding) { return finding.share; });
}

void Reporter::add_traffic() {
    const int block = report_.ranks_per_cell = std::max<int>(divide_rounding_up(report_.size, most_matrix_cells), 1);
    std::map<std::pair<int, int>, Flow> pairs;
    for (const Track& track : state_.tracks) {
        for (const auto& [peer, partner] : track.partners) {
            if (partner.out.messages > 0)
                pairs[{track.rank, peer}].add(partner.out);
            if (partner.in.messages > 0)
                pairs[{peer, track.rank}].add(partner.in);
        }
        for (std::size_t size = 0; size < track.sizes.size(); ++size)
            report_.sizes[size].add(track.sizes[size]);
    }
    std::map<std::pair<int, int>, Flow> cells;
    for (const auto& [pair, flow] : pairs) {
        cells[{pair.first / block, pair.second / block}].add(flow);
        report_.heaviest_pairs.push_back({pair.first, pair.second, flow});
    }
    for (const auto& [cell, flow] : cells)
        report_.matrix.push_back({cell.first, cell.second, flow});
    sort_by_falling(report_.heaviest_pairs, [](const Traffic& pair) { return pair.flow.bytes; });
    report_.heaviest_pairs.resize(std::min(pairs.size(), most_pairs));
}

void Reporter::add_timeline() {
    if (threads_.empty())
        return;
    const int scale = Timeline::scale_for(end_);
    const Count first = begin_ >> scale;
    const Count bins = (end_ >> scale) - first + 1;
    report_.bin_width = Nanoseconds{1} << scale;
    report_.ranks_per_row = static_cast<int>(divide_rounding_up(report_.size, most_timeline_rows));
    report_.timeline.assign(divide_rounding_up(report_.size, report_.ranks_per_row), std::vector<TimelineCell>(bins));
    for (const auto& [rank, tracks] : threads_) {
        const Track& track = *tracks.front();
        Timeline timeline = track.timeline;
        timeline.widen_to(scale);
        for (Count bin = first; TimelineCell & cell : report_.timeline[rank / report_.ranks_per_row]) {
            const Nanoseconds alive = std::min(track.end, (bin + 1) << scale) - std::max(track.begin, bin << scale);
            cell.back() += std::max<Nanoseconds>(alive, 0);
            for (int category = 0; category < category_count; ++category) {
                cell[category] += timeline[bin][category];
                cell.back() -= timeline[bin][category];
            }
            ++bin;
        }
    }
}

void Reporter::add_standstills() {
    std::map<std::pair<bool, Line>, Standstill> groups;
    for (const auto& [rank, tracks] : threads_) {
        const Track& track = **std::ranges::max_element(tracks, {}, &Track::end);
        const std::vector<Track::Call> calls = track.recent_calls();
        Standstill& group = groups[{track.has_died_in_call, line_of(calls.back().site)}];
        if (group.ranks.empty())
            for (const Track::Call& call : calls)
                group.last_calls.push_back({line_of(call.site), call.begin - begin_, call.end - call.begin});
        group.ranks.push_back(rank);
    }
    for (auto& [where, group] : groups) {
        const auto& [is_inside, line] = where;
        group.text = fmt::format("{} ended {} {}, {}", ranks_text(group.ranks), is_inside ? "in" : "some time after",
                                 line.call, line.place);
        report_.standstills.push_back(std::move(group));
    }
    // The odd ones out are the likely cause.
    sort_by_falling(report_.standstills, [](const Standstill& group) { return -std::ssize(group.ranks); });
    report_.standstills.resize(std::min(groups.size(), most_standstills));
}

void Reporter::add_notes() {
    std::vector<std::string>& notes = report_.notes;
    std::vector<int> missing;
    for (int rank = 0; rank < report_.size; ++rank)
        if (!threads_.contains(rank))
            missing.push_back(rank);
    if (report_.run.exit_status && threads_.empty())
        notes.emplace_back("no rank made a call of MPI or OpenSHMEM");
    else if (report_.run.exit_status && !missing.empty())
        notes.push_back(fmt::format("nothing was recorded of {}", ranks_text(missing)));

    Nanoseconds queued = 0;
    Nanoseconds stalled = 0;
    for (const auto& [rank, tracks] : threads_) {
        queued += tracks.front()->queued;
        stalled += tracks.front()->stalled;
    }
    if (const double share = std::min(ratio(queued, report_.total_time()), 1.0); share >= 0.1)
        notes.push_back(fmt::format("ranks spent {} of the run waiting for a CPU: the machine is "
                                    "shared, or has too few cores",
                                    percent_text(share)));
    if (const double share = ratio(stalled, report_.total_time()); share >= 0.02)
        notes.push_back(fmt::format("ranks spent {} of the run waiting for the analysers; leave cores free for them, "
                                    "or raise --ratio",
                                    percent_text(share)));
    if (const Count calls = state_.late_senders.abandoned() + state_.late_arrivals.abandoned(); calls > 0)
        notes.push_back(
            fmt::format("{} calls waited too long for their counterparts to be checked for lateness", calls));
    if (state_.strangers > 0)
        notes.emplace_back("the processes that the program started are left out");
    if (state_.spoilt > 0)
        notes.emplace_back("the program wrote over some of its own events, so that record ends early");
}

} // namespace

Nanoseconds Report::total_time() const {
    Nanoseconds total = 0;
    for (const RankReport& rank : ranks)
        total += rank.length;
    return total;
}

Report make_report(Analysis& analysis, const Run& run) {
    Report report{run};
    const std::vector<Line> lines = analysis.sites().lines();
    analysis.inspect([&](const State& state) {
        Reporter reporter(state, lines, report);
        reporter.add_ranks();
        reporter.add_calls_and_findings();
        reporter.add_traffic();
        reporter.add_timeline();
        if (run.exit_status.value_or(0) != 0)
            reporter.add_standstills();
        reporter.add_notes();
    });
    return report;
}

} // namespace tutti::profiler
