#include "profiler/analysis/analysis.hpp"

#include <algorithm>

namespace tutti::profiler {

std::pair<Process*, Track*> Analysis::add_track(const profile::Author& author) {
    const auto [job, rank] = author.process;
    if (job == 0 || rank < 0 || rank >= author.job_size || author.job_size > runtime::most_ranks)
        fail(ErrorClass::other, "a trace buffer names no rank");
    const std::lock_guard all(mutex_);
    Process& process = processes_[author.process];
    const std::lock_guard one(process.mutex);
    if (process.tracks.empty()) {
        process.facts.author = author;
        process.facts.author.program.back() = '\0';
    }
    const auto thread = static_cast<int>(process.tracks.size());
    return {&process, &process.tracks.emplace_back(process.facts, thread, process.sequencer, sites_, bool(trace_))};
}

std::vector<ProcessFigures> Analysis::snapshot() {
    std::vector<ProcessFigures> figures;
    const std::lock_guard all(mutex_);
    for (auto& [name, process] : processes_) {
        const std::lock_guard one(process.mutex);
        if (std::ranges::none_of(process.tracks, [](const Track& track) { return track.figures.all_calls > 0; }))
            continue;
        figures.push_back({process.facts, {}, process.sequencer.sample, process.is_spoilt});
        for (const Track& track : process.tracks)
            figures.back().threads.push_back(track.figures);
    }
    return figures;
}

} // namespace tutti::profiler
