#include "profiler/report/findings.hpp"

#include "base/rank_list.hpp"
#include "profiler/report/words.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

constexpr double least_share = 0.1;
constexpr Nanoseconds least_loss = 20 * millisecond;
/// A site that is called this often has to be slow more than once.
constexpr Count often = 4;

/// Whether a loss to each of some ranks is worth the reader's time. Work is measured as if the culprit had its CPU to
/// itself, so the run is too.
bool matters(Nanoseconds loss, const RankReport& culprit) {
    return loss >= least_loss && ratio(loss, culprit.length - culprit.stolen) >= least_share;
}

/// If nearly every rank is late by turns, nobody is at fault, and a noisy machine looks just the same.
bool are_few(const std::vector<int>& culprits, const Report& report) {
    return 4 * culprits.size() <= 3 * report.ranks.size();
}

const RankReport& row_of(const Report& report, int rank) {
    return *std::ranges::lower_bound(report.ranks, rank, {}, &RankReport::rank);
}

std::optional<Finding> find_delay(const Report& report, const LineReport& site,
                                  const std::function<Line(SiteId)>& line_of) {
    const auto& by_culprit = site.delays.by_culprit;
    const auto worst = std::ranges::max_element(by_culprit, {}, [](const auto& entry) { return entry.second.caused; });
    if (worst == by_culprit.end())
        return {};
    Blame blame;
    std::vector<int> culprits;
    for (const auto& [rank, own] : by_culprit) {
        if (4 * own.caused >= worst->second.caused) {
            blame.add(own);
            culprits.push_back(rank);
        }
    }
    std::vector<int> victims;
    Nanoseconds victims_time = 0;
    for (const RankReport& row : report.ranks) {
        if (row.rank < std::ssize(blame.victims) && blame.victims[row.rank]) {
            victims.push_back(row.rank);
            victims_time += row.length;
        }
    }
    const Nanoseconds evidence = blame.caused - (site.usage.calls >= often * site.callers ? blame.fluke : 0);
    if (!are_few(culprits, report) || !matters(evidence / std::ssize(victims), row_of(report, worst->first)))
        return {};

    const double share = std::min(ratio(blame.waited, victims_time), 1.0);
    const std::string lateness = time_text(blame.waited / blame.waits);
    const char* ending = culprits.size() == 1 ? "s" : "";
    const bool are_all_others = victims.size() > 1 && victims.size() + culprits.size() >= report.ranks.size();
    const std::string loss = fmt::format("{} lose{} {} of the run", are_all_others ? "the others" : ranks_text(victims),
                                         victims.size() == 1 ? "s" : "", percent_text(share));
    const Line& line = site.line;
    if (line.category != Category::point_to_point)
        return Finding{"late_arrival",
                       fmt::format("{} arrive{} {} late at {}, {}; {} there", ranks_text(culprits), ending, lateness,
                                   line.call, line.place, loss),
                       culprits, line, share};
    const Line origin = line_of(worst->second.origin);
    return Finding{"late_sender",
                   fmt::format("{} {} {} late at {}, {}; {} waiting in {}, {}", ranks_text(culprits),
                               culprits.size() == 1 ? "is a late sender, coming" : "are late senders, coming", lateness,
                               origin.call, origin.place, loss, line.call, line.place),
                   culprits, line, share};
}

std::optional<Finding> find_imbalance(const Report& report) {
    if (report.ranks.size() < 2)
        return {};
    Nanoseconds mean_work = 0;
    Nanoseconds mean_outside = 0;
    for (const RankReport& row : report.ranks) {
        mean_work += row.work / std::ssize(report.ranks);
        mean_outside += (row.work + row.stolen) / std::ssize(report.ranks);
    }
    const RankReport& busiest = *std::ranges::max_element(report.ranks, {}, &RankReport::work);
    std::vector<int> culprits;
    Nanoseconds others_work = 0;
    for (const RankReport& row : report.ranks) {
        if (2 * row.work > busiest.work + mean_work)
            culprits.push_back(row.rank);
        else
            others_work += row.work;
    }
    // A rank that computes until a set time gets more done on a free core, and yet delays nobody.
    const Nanoseconds excess = std::min(busiest.work - mean_work, busiest.work + busiest.stolen - mean_outside);
    if (!matters(excess, busiest) || culprits.size() == report.ranks.size())
        return {};
    others_work /= std::ssize(report.ranks) - std::ssize(culprits);
    if (excess_work(busiest.work, others_work) == 0)
        return {};
    const double share = ratio(excess, report.length);
    return Finding{"imbalance",
                   fmt::format("load imbalance: {} {} {}, against the others' {}; even shares could save {} of the run",
                               ranks_text(culprits), culprits.size() == 1 ? "computes for" : "compute for up to",
                               time_text(busiest.work), time_text(others_work), percent_text(share)),
                   culprits,
                   {},
                   share};
}

} // namespace

std::vector<Finding> find_faults(const Report& report, const std::function<Line(SiteId)>& line_of) {
    std::vector<Finding> findings;
    for (const CallReport& call : report.calls)
        for (const LineReport& site : call.lines)
            if (const std::optional<Finding> finding = find_delay(report, site, line_of))
                findings.push_back(*finding);
    if (const std::optional<Finding> finding = find_imbalance(report))
        findings.push_back(*finding);
    return findings;
}

} // namespace tutti::profiler
