// Ranks that hold others up.
#include "base/rank_list.hpp"
#include "profiler/findings/rules.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

/// A site that is called this often has to be slow more than once.
constexpr Count often = 4;

/// Work is measured as if the culprit had its CPU to itself, so the run is too.
bool matters_beside(Nanoseconds loss, const RankSummary& culprit) {
    return matters(loss, culprit.length - culprit.stolen);
}

bool is_heard(const Report& report, int rank) {
    return std::ranges::binary_search(report.ranks, rank, {}, &RankSummary::rank);
}

/// The ranks that are to blame for most of one kind of lateness at a site.
struct Verdict {
    Verdict(const Report& report, const Blames& blames) {
        const auto worst =
            std::ranges::max_element(blames.by_culprit, {}, [](const auto& entry) { return entry.second.caused; });
        for (const auto& [rank, own] : blames.by_culprit) {
            if (4 * own.caused >= worst->second.caused) {
                blame.add(own);
                culprits.push_back(rank);
            }
        }
        blame.origin = worst->second.origin;
        chief = worst->first;
        const auto hardest =
            std::ranges::max_element(blames.by_victim, {}, [](const auto& entry) { return entry.second; });
        for (const auto& [rank, caused] : blames.by_victim) {
            if (4 * caused >= hardest->second) {
                victims.push_back(rank);
                victims_time += report.row_of(rank).length;
            }
        }
    }

    Blame blame;
    std::vector<int> culprits;
    int chief = 0;
    std::vector<int> victims;
    Nanoseconds victims_time = 0;
};

Finding describe(const Report& report, const Line& line, Lateness kind, const Verdict& verdict) {
    const auto& [blame, culprits, chief, victims, victims_time] = verdict;
    const double share = std::min(ratio(blame.waited, victims_time), 1.0);
    const std::string lateness = time_text(blame.waited / std::max<Count>(blame.waits, 1));
    const bool is_one = culprits.size() == 1;
    const bool are_all_others = victims.size() > 1 && victims.size() + culprits.size() >= report.ranks.size();
    const std::string loss = fmt::format("{} lose{} {} of the run", are_all_others ? "the others" : ranks_text(victims),
                                         victims.size() == 1 ? "s" : "", percent_text(share));
    if (kind == Lateness::arrival)
        return {.kind = "late_arrival",
                .text = fmt::format("{} arrive{} {} late at {}, {}; {} there", ranks_text(culprits), is_one ? "s" : "",
                                    lateness, line.call, line.place, loss),
                .remedy = "move work from the late ranks to the others, or give those work to do while a nonblocking "
                          "collective is under way",
                .culprits = culprits,
                .share = share};
    const Line& origin = report.origins.at(blame.origin);
    const bool is_sender = kind == Lateness::sender;
    const char* role = is_sender ? "sender" : "receiver";
    return {.kind = fmt::format("late_{}", role),
            .text = fmt::format("{} {} late {}{}, coming {} late at {}, {}; {} waiting in {}, {}", ranks_text(culprits),
                                is_one ? "is a" : "are", role, is_one ? "" : "s", lateness, origin.call, origin.place,
                                loss, line.call, line.place),
            .remedy = is_sender
                          ? "send before the work that the message does not need, or receive after the work that "
                            "does not need it"
                          : "post the receive before that work, by MPI_Irecv, or send by MPI_Isend and wait later",
            .culprits = culprits,
            .share = share};
}

void find_delay(const Report& report, const LineReport& site, Lateness kind, Findings& findings) {
    const Blames& blames = site.delays.blames.at(static_cast<std::size_t>(kind));
    if (blames.by_culprit.empty())
        return;
    const Verdict verdict(report, blames);
    const Count victims = std::ssize(verdict.victims);
    // One hiccup holds up all of a collective's members, but only one message's waiter.
    const Nanoseconds fluke = blames.fluke * (kind == Lateness::arrival ? victims : 1);
    const bool is_frequent = site.usage.calls - site.usage.misses >= often * site.callers;
    const Nanoseconds evidence = verdict.blame.caused - (is_frequent ? fluke : 0);
    // If nearly every rank is late by turns, nobody is at fault, and a noisy machine looks just the same.
    const bool are_few = 4 * verdict.culprits.size() <= 3 * report.ranks.size();
    if (are_few && is_heard(report, verdict.chief) && matters_beside(evidence / victims, report.row_of(verdict.chief)))
        findings.push_back(placed(describe(report, site.line, kind, verdict), std::array{&site}));
}

void find_imbalance_in(const Report& report, const Program& program, Findings& findings) {
    const Count size = std::ssize(program.ranks);
    Nanoseconds mean_work = 0;
    Nanoseconds mean_outside = 0;
    const RankSummary* busiest = &report.row_of(program.ranks.front());
    for (const int rank : program.ranks) {
        const RankSummary& row = report.row_of(rank);
        mean_work += row.work / size;
        mean_outside += (row.work + row.stolen) / size;
        busiest = row.work > busiest->work ? &row : busiest;
    }
    std::vector<int> culprits;
    Nanoseconds others_work = 0;
    for (const int rank : program.ranks) {
        if (const Nanoseconds work = report.row_of(rank).work; 2 * work > busiest->work + mean_work)
            culprits.push_back(rank);
        else
            others_work += work;
    }
    // A rank that computes until a set time gets more done on a free core, and yet delays nobody.
    const Nanoseconds excess = std::min(busiest->work - mean_work, busiest->work + busiest->stolen - mean_outside);
    if (!matters_beside(excess, *busiest) || ratio(excess, report.length) < 0.05 || std::ssize(culprits) == size)
        return;
    others_work /= size - std::ssize(culprits);
    if (excess_work(busiest->work, others_work) == 0)
        return;
    const double share = ratio(excess, report.length);
    findings.push_back(
        {.kind = "imbalance",
         .text = fmt::format("load imbalance: {} {} {}, against the others' {}; even shares could save {} of the run",
                             ranks_text(culprits), culprits.size() == 1 ? "computes for" : "compute for up to",
                             time_text(busiest->work), time_text(others_work), percent_text(share)),
         .remedy = "divide the work by what it costs, and again as that changes",
         .culprits = culprits,
         .share = share});
}

} // namespace

void find_late_ranks(const Report& report, Findings& findings) {
    for (const CallReport& call : report.calls)
        for (const LineReport& site : call.lines)
            for (const Lateness kind : {Lateness::sender, Lateness::receiver, Lateness::arrival})
                find_delay(report, site, kind, findings);
}

void find_imbalance(const Report& report, Findings& findings) {
    for (const Program& program : report.programs)
        find_imbalance_in(report, program, findings);
}

} // namespace tutti::profiler
