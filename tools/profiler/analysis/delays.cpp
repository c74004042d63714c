#include "profiler/analysis/delays.hpp"

namespace tutti::profiler {
namespace {

constexpr Nanoseconds longest_hiccup = 100 * millisecond;

void mark(std::vector<bool>& ranks, std::size_t rank) {
    ranks.resize(std::max(ranks.size(), rank + 1));
    ranks[rank] = true;
}

} // namespace

void Blame::add(const Blame& other) {
    waited += other.waited;
    caused += other.caused;
    waits += other.waits;
    fluke = std::max(fluke, other.fluke);
    origin = other.origin;
    for (std::size_t rank = 0; rank < other.victims.size(); ++rank)
        if (other.victims[rank])
            mark(victims, rank);
}

void Delays::add(const Delays& other) {
    waited += other.waited;
    for (const auto& [culprit, blame] : other.by_culprit)
        by_culprit[culprit].add(blame);
}

void DelayTable::blame(SiteId site, const Delay& delay, Count victims) {
    Blame& blame = by_site_[site].by_culprit[delay.culprit];
    blame.add({.waited = delay.waited,
               .caused = delay.caused,
               .waits = 1,
               .fluke = std::min(delay.caused, longest_hiccup) * victims,
               .origin = delay.origin});
    mark(blame.victims, static_cast<std::size_t>(delay.victim));
}

} // namespace tutti::profiler
