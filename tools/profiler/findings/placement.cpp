// Ranks that run in the wrong place.
#include "base/rank_list.hpp"
#include "profiler/findings/rules.hpp"

#include <algorithm>
#include <numeric>

namespace tutti::profiler {
namespace {

/// The pairs that could share a node, if each in turn, from the heaviest, took its ranks' groups together while they
/// fit.
class Regrouping {
public:
    Regrouping(int ranks, int ranks_per_node) : leaders_(ranks), sizes_(ranks, 1), room_(ranks_per_node) {
        std::iota(leaders_.begin(), leaders_.end(), 0);
    }

    /// Whether they share a node now.
    bool try_join(int one, int other) {
        one = leader_of(one);
        other = leader_of(other);
        if (one == other)
            return true;
        if (sizes_[one] + sizes_[other] > room_)
            return false;
        leaders_[other] = one;
        sizes_[one] += sizes_[other];
        return true;
    }

private:
    int leader_of(int rank) {
        while (leaders_[rank] != rank)
            rank = leaders_[rank] = leaders_[leaders_[rank]];
        return rank;
    }

    std::vector<int> leaders_;
    std::vector<int> sizes_;
    int room_;
};

} // namespace

void find_split_pairs(const Report& report, Findings& findings) {
    std::vector<int> nodes(static_cast<std::size_t>(report.size), -1);
    std::map<int, int> ranks_by_node;
    int ranks_per_node = 0;
    for (const RankSummary& row : report.ranks)
        ranks_per_node = std::max(ranks_per_node, ++ranks_by_node[nodes[row.rank] = row.node]);

    Regrouping regrouping(report.size, ranks_per_node);
    const Traffic* example = nullptr;
    Count between_nodes = 0;
    Count saved = 0;
    for (const Traffic& pair : report.pairs) {
        const bool is_split = nodes[pair.from] != nodes[pair.to];
        const bool could_share = regrouping.try_join(pair.from, pair.to);
        between_nodes += is_split ? pair.flow.bytes : 0;
        saved += ((is_split ? 1 : 0) - (could_share ? 0 : 1)) * pair.flow.bytes;
        example = !example && is_split && could_share ? &pair : example;
    }
    if (!example || 2 * saved < between_nodes)
        return;
    Count all = 0;
    for (const Flow& flow : report.sizes)
        all += flow.bytes;
    const Cost cost(report, [&](const LineReport& site) {
        const bool moves_them =
            site.line.category == Category::point_to_point || site.line.category == Category::one_sided;
        return moves_them ? scaled(site.usage.time - site.delays.for_work, ratio(saved, all)) : 0;
    });
    if (!matters(cost.time, report))
        return;
    const std::vector sites = cost.sites_of_worst_call();
    const Line& line = sites.front()->line;
    const double share = ratio(cost.time, report.total_time());
    findings.push_back(placed(
        {.kind = "split_pairs",
         .text =
             fmt::format("heavy pairs are on different nodes, such as ranks {} and {}: {} of the {} that pass between "
                         "nodes could stay within them, and take {} of the run, most at {}, {}",
                         example->from, example->to, bytes_text(saved), bytes_text(between_nodes), percent_text(share),
                         line.call, line.place),
         .remedy =
             "put the ranks that talk most on one node: mpiexec --map-by slot keeps consecutive ranks together, and "
             "--map-by node those that are as many apart as there are nodes",
         .culprits = {std::min(example->from, example->to), std::max(example->from, example->to)},
         .share = share},
        sites));
}

void find_shared_cores(const Report& report, Findings& findings) {
    const Cost cost(report, [](const LineReport& site) { return site.usage.starved + site.usage.starved_before; });
    for (const Crowding crowding : {Crowding::by_ranks, Crowding::by_threads}) {
        std::vector<int> ranks;
        Nanoseconds queued = 0;
        Nanoseconds length = 0;
        for (const RankSummary& row : report.ranks) {
            if (row.crowding == crowding && matters(row.queued, row.length + row.paused)) {
                ranks.push_back(row.rank);
                queued += row.queued;
                length += row.length + row.paused;
            }
        }
        if (ranks.empty() || cost.sites.empty())
            continue;
        const bool is_by_ranks = crowding == Crowding::by_ranks;
        const LineReport& site = *cost.sites.front().second;
        findings.push_back(
            {.kind = "shared_core",
             .text = fmt::format("{} share a core: {} wait{} for a CPU for {} of the run, most in and before {}, {}; "
                                 "rank {} runs on CPU {}",
                                 is_by_ranks ? "ranks" : "threads", ranks_text(ranks), ranks.size() == 1 ? "s" : "",
                                 percent_text(ratio(queued, length)), site.line.call, site.line.place, ranks.front(),
                                 report.row_of(ranks.front()).cpus),
             .remedy = is_by_ranks ? "run no more ranks than there are cores, and bind each to its own; mpiexec "
                                     "--report-bindings shows where they are"
                                   : "give each rank a core for each thread, by mpiexec --map-by :PE=N, or run fewer "
                                     "threads, as by OMP_NUM_THREADS",
             .culprits = ranks,
             .line = site.line,
             .share = ratio(queued, length)});
    }
}

} // namespace tutti::profiler
