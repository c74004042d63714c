#include "profiler/reduction/summary.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

constexpr int most_matrix_cells = 128;
constexpr int most_timeline_rows = 64;
constexpr std::size_t most_paths = 256;

} // namespace

void LineSummary::add(const LineSummary& other) {
    if (other.callers > 0 && (callers == 0 || other.slowest_time > slowest_time))
        std::tie(slowest_rank, slowest_time) = std::pair(other.slowest_rank, other.slowest_time);
    callers += other.callers;
    usage.add(other.usage);
    delays.add(other.delays);
    for (const auto& [path, time] : other.paths)
        paths[path] += time;
}

void LineSummary::limit_paths() {
    if (paths.size() <= most_paths)
        return;
    std::vector<Nanoseconds> times;
    times.reserve(paths.size());
    for (const auto& [path, time] : paths)
        times.push_back(time);
    std::ranges::nth_element(times, times.begin() + most_paths - 1, std::greater());
    Nanoseconds rest = 0;
    std::erase_if(paths, [&](const auto& entry) {
        const bool is_minor = entry.second <= times[most_paths - 1];
        rest += is_minor ? entry.second : 0;
        return is_minor;
    });
    paths[{}] += rest;
}

Grid::Grid(const Extent& extent)
    : ranks_per_cell(std::max<int>(divide_rounding_up(extent.ranks(), most_matrix_cells), 1)),
      ranks_per_row(std::max<int>(divide_rounding_up(extent.ranks(), most_timeline_rows), 1)),
      scale(Timeline::scale_for(extent.end)), first_bin(std::min(extent.begin, extent.end) >> scale),
      bins((extent.end >> scale) - first_bin + 1) {}

void Summary::merge(Summary other) {
    events += other.events;
    analysers += other.analysers;
    for (const auto& [line, more] : other.lines) {
        LineSummary& all = lines[line];
        all.add(more);
        all.limit_paths();
    }
    origins.merge(other.origins);
    std::ranges::move(other.ranks, std::back_inserter(ranks));
    for (const auto& [cell, flow] : other.matrix)
        matrix[cell].add(flow);
    for (std::size_t size = 0; size < sizes.size(); ++size)
        sizes[size].add(other.sizes[size]);
    for (const auto& [row, more] : other.timeline) {
        std::vector<TimelineCell>& cells = timeline[row];
        cells.resize(more.size());
        for (std::size_t bin = 0; bin < cells.size(); ++bin)
            std::ranges::transform(cells[bin], more[bin], cells[bin].begin(), std::plus());
    }
    for (auto& [ending, more] : other.standstills) {
        Standstill& all = standstills[ending];
        if (all.ranks.empty() || more.ranks.at(0) < all.ranks.front())
            std::swap(all, more);
        all.ranks.insert(all.ranks.end(), more.ranks.begin(), more.ranks.end());
    }
    is_spoilt |= other.is_spoilt;
}

} // namespace tutti::profiler
