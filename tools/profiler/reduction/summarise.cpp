#include "profiler/reduction/summarise.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

/// Who wants each set of CPUs that some rank is bound to.
class CpuDemand {
public:
    explicit CpuDemand(std::span<const ProcessFigures> processes) {
        for (const ProcessFigures& process : processes) {
            const profile::CpuUse& use = process.facts.cpu_use;
            Demand& demand = by_set_[use.allowed];
            ++demand.ranks;
            demand.threads += 1 + ratio(use.others, use.own);
        }
        by_set_.erase(os::CpuList());
    }

    Crowding crowding_of(const os::CpuList& cpus) const {
        // The library's own threads run now and then.
        constexpr double busy_thread = 0.75;
        Demand all;
        for (const auto& [set, demand] : by_set_)
            if (std::ranges::includes(cpus, set))
                all = {all.ranks + demand.ranks, all.threads + demand.threads};
        if (all.ranks > cpus.size())
            return Crowding::by_ranks;
        return all.threads >= static_cast<double>(cpus.size()) + busy_thread ? Crowding::by_threads : Crowding::none;
    }

private:
    struct Demand {
        std::size_t ranks = 0;
        /// That are as busy as a rank.
        double threads = 0;
    };

    std::map<os::CpuList, Demand> by_set_;
};

class Summariser {
public:
    Summariser(const Names& names, const Extent& extent, Summary& summary)
        : names_(names), extent_(extent), grid_(extent), summary_(summary) {}

    void add(const ProcessFigures& process, RankSummary row, std::span<const Start> starts) {
        const auto shown = std::ranges::max_element(process.threads, {}, [](const ThreadFigures& thread) {
            return std::pair(thread.all_calls > 0, thread.time_in_calls());
        });
        RankDelays delays = find_delays(row.rank, process.sample.waits, starts, extent_);
        row.waited = delays.waited_by_thread[static_cast<int>(shown - process.threads.begin())];
        take_times(row, *shown);
        add_lines(row, process, delays);
        add_traffic(row, process);
        add_timeline(row.rank, *shown);
        add_ending(row.rank, *std::ranges::max_element(process.threads, {}, &ThreadFigures::end));
        summary_.is_spoilt |= process.is_spoilt;
        summary_.ranks.push_back(std::move(row));
    }

private:
    static void take_times(RankSummary& row, const ThreadFigures& thread) {
        row.length = thread.length();
        row.paused = thread.paused;
        row.work = thread.work;
        row.stolen = thread.stolen;
        row.queued = std::clamp<Nanoseconds>(thread.queued, 0, thread.end - thread.begin);
        row.stalled = std::clamp<Nanoseconds>(thread.stalled, 0, thread.end - thread.begin);
        for (const SiteFigures& site : thread.sites)
            row.in_calls[static_cast<int>(site.category)] += site.usage.time;
    }

    void add_lines(const RankSummary& row, const ProcessFigures& process, RankDelays& delays) {
        std::map<LineSummary*, Nanoseconds> own_times;
        for (const ThreadFigures& thread : process.threads) {
            summary_.events += thread.calls;
            for (const SiteFigures& site : thread.sites) {
                if (site.usage.calls == 0)
                    continue;
                LineSummary& all = summary_.lines[names_.lines.at(site.id)];
                all.usage.add(site.usage);
                add_paths(all, site);
                own_times[&all] += site.usage.time;
            }
        }
        for (const auto& [all, time] : own_times)
            all->add({.callers = 1, .slowest_rank = row.rank, .slowest_time = time});
        for (auto& [site, own] : delays.by_site) {
            // Or every site would list every rank.
            for (Blames& blames : own.blames)
                if (100 * blames.by_victim[row.rank] <= row.length)
                    blames = {};
            summary_.lines[names_.lines.at(site)].delays.add(own);
        }
    }

    void add_paths(LineSummary& line, const SiteFigures& site) const {
        double weights = 0;
        for (const auto& [path, weight] : site.paths)
            weights += weight;
        if (weights == 0) {
            line.paths[{}] += site.usage.time;
            return;
        }
        for (const auto& [path, weight] : site.paths)
            line.paths[names_.paths.at(path)] += scaled(site.usage.time, weight / weights);
    }

    void add_traffic(RankSummary& row, const ProcessFigures& process) {
        std::map<std::pair<int, int>, Flow> pairs;
        for (const ThreadFigures& thread : process.threads) {
            for (const auto& [name, figures] : thread.peers) {
                const int peer = extent_.rank_of(name);
                if (peer >= 0 && figures.out.messages > 0)
                    pairs[{row.rank, peer}].add(figures.out);
                if (peer >= 0 && figures.in.messages > 0)
                    pairs[{peer, row.rank}].add(figures.in);
            }
            for (std::size_t size = 0; size < thread.sizes.size(); ++size)
                summary_.sizes[size].add(thread.sizes[size]);
        }
        for (const auto& [pair, flow] : pairs) {
            summary_.matrix[{pair.first / grid_.ranks_per_cell, pair.second / grid_.ranks_per_cell}].add(flow);
            row.heaviest_pairs.push_back({pair.first, pair.second, flow});
        }
        std::ranges::sort(row.heaviest_pairs, std::greater(), [](const Traffic& pair) { return pair.flow.bytes; });
        row.heaviest_pairs.resize(std::min(pairs.size(), RankSummary::most_pairs));
        row.heaviest_pairs.shrink_to_fit();
    }

    void add_timeline(int rank, const ThreadFigures& thread) {
        const int scale = grid_.scale;
        Timeline timeline = thread.timeline;
        timeline.widen_to(scale);
        std::vector<TimelineCell>& row = summary_.timeline[rank / grid_.ranks_per_row];
        row.resize(static_cast<std::size_t>(grid_.bins));
        for (Count bin = grid_.first_bin; TimelineCell & cell : row) {
            const Nanoseconds alive = std::min(thread.end, (bin + 1) << scale) - std::max(thread.begin, bin << scale);
            cell.back() += std::max<Nanoseconds>(alive, 0) - timeline[bin].paused;
            for (int category = 0; category < category_count; ++category) {
                cell[category] += timeline[bin].in_calls[category];
                cell.back() -= timeline[bin].in_calls[category];
            }
            ++bin;
        }
    }

    void add_ending(int rank, const ThreadFigures& thread) {
        const std::vector<Span> calls = thread.last_calls();
        if (calls.empty())
            return;
        Standstill& group = summary_.standstills[{thread.has_died_in_call, names_.lines.at(calls.back().site)}];
        if (group.ranks.empty())
            for (const Span& call : calls)
                group.last_calls.push_back({names_.lines.at(call.site), call.begin - extent_.begin, call.length()});
        group.ranks.push_back(rank);
    }

    const Names& names_;
    const Extent& extent_;
    Grid grid_;
    Summary& summary_;
};

} // namespace

Summary summarise(std::span<const ProcessFigures> processes, int node, const Names& names,
                  std::span<const Start> starts, const Extent& extent) {
    std::map<int, const ProcessFigures*> by_rank;
    for (const ProcessFigures& process : processes)
        by_rank[extent.rank_of(process.facts.author.process)] = &process;
    by_rank.erase(-1);

    Summary summary{.origins = names.lines};
    Summariser summariser(names, extent, summary);
    const CpuDemand demand(processes);
    for (const auto& [rank, process] : by_rank) {
        const auto& [author, partition, cpu_use] = process->facts;
        RankSummary row{rank,
                        node,
                        static_cast<int>(process->threads.size()),
                        author.process.job,
                        author.app_number,
                        partition.empty() ? author.program.data() : partition};
        row.crowding = demand.crowding_of(cpu_use.allowed);
        if (row.crowding != Crowding::none)
            row.cpus = os::as_ranges(cpu_use.allowed);
        summariser.add(*process, std::move(row), starts);
    }
    for (auto& [line, all] : summary.lines)
        all.limit_paths();
    return summary;
}

} // namespace tutti::profiler
