#include "profiler/reduction/reduction.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
    to.insert(to.end(), more.begin(), more.end());
}

template <typename T>
void make_set(std::vector<T>& items) {
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

Extent extent_of(const ProcessFigures& process) {
    Extent extent{.sampling = process.sample.sampling};
    for (const ThreadFigures& thread : process.threads) {
        extent.begin = thread.all_calls > 0 ? std::min(extent.begin, thread.begin) : extent.begin;
        extent.end = std::max(extent.end, thread.end);
    }
    const profile::Author& author = process.facts.author;
    extent.jobs = {{author.process.job, author.parent_job != 0, author.job_size, extent.begin}};
    return extent;
}

} // namespace

bool Survey::needs(const Start& start) const {
    return start.channel.is_collective() ? std::ranges::binary_search(collectives, start.channel.id)
                                         : std::ranges::binary_search(processes, start.channel.waiter);
}

Reduction::Reduction(std::vector<ProcessFigures> processes, Nanoseconds clock_error)
    : processes_(std::move(processes)) {
    all_.extent.clock_error = clock_error;
    for (ProcessFigures& process : processes_) {
        all_.extent.merge(extent_of(process));
        all_.processes.push_back(process.facts.author.process);
        for (const Wait& wait : process.sample.waits)
            if (wait.need.channel.is_collective())
                all_.collectives.push_back(wait.need.channel.id);
        append(all_.starts, std::exchange(process.sample.starts, {}));
    }
}

std::size_t Reduction::add_child(Survey survey) {
    all_.extent.merge(survey.extent);
    append(all_.processes, survey.processes);
    append(all_.collectives, survey.collectives);
    append(all_.starts, std::exchange(survey.starts, {}));
    children_.push_back(std::move(survey));
    return children_.size() - 1;
}

Survey Reduction::survey() {
    make_set(all_.processes);
    make_set(all_.collectives);
    put_in_order(all_.starts, all_.extent.sampling);
    Survey survey{all_.extent, all_.processes, all_.collectives};
    // A collective may have members anywhere.
    const auto is_of_collective = [](const Start& start) { return start.channel.is_collective(); };
    std::ranges::copy_if(all_.starts, std::back_inserter(survey.starts),
                         [&](const Start& start) { return is_of_collective(start) || !all_.needs(start); });
    while (survey.starts.size() > Survey::budget) {
        const double of_collectives =
            ratio(std::ranges::count_if(survey.starts, is_of_collective), std::ssize(survey.starts));
        survey.extent.sampling.coarsen(survey.extent.length(), 1 - of_collectives);
        put_in_order(survey.starts, survey.extent.sampling);
    }
    return survey;
}

void Reduction::take(const Briefing& briefing) {
    all_.extent.merge(briefing.extent);
    append(all_.starts, briefing.starts);
    put_in_order(all_.starts, all_.extent.sampling);
}

Briefing Reduction::briefing_for(std::size_t child) const {
    Briefing briefing{all_.extent};
    const Survey& below = children_.at(child);
    std::ranges::copy_if(all_.starts, std::back_inserter(briefing.starts),
                         [&](const Start& start) { return below.needs(start); });
    return briefing;
}

Summary Reduction::summarise(int node, const Names& names) const {
    return profiler::summarise(processes_, node, names, all_.starts, all_.extent);
}

} // namespace tutti::profiler
