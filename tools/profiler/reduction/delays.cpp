#include "profiler/reduction/delays.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::profiler {
namespace {

constexpr Nanoseconds longest_hiccup = 100 * millisecond;

constexpr auto key_of = [](const Start& start) { return std::pair(start.channel, start.number); };

/// A start that a call has waited for, and the length by which it is compared with the call's others.
struct Cause {
    Nanoseconds length = shortest_delay - 1;
    const Wait* wait = nullptr;
    const Start* start = nullptr;
};

Nanoseconds time_until(const Wait& wait, Nanoseconds moment) {
    return std::min(moment, wait.end) - wait.begin;
}

Nanoseconds caused_by(const Start& start, const Wait& wait) {
    return std::min(time_until(wait, start.busiest.moment), excess_work(start.busiest.work, wait.need.work));
}

/// The start that came last, and the one whose work explains most.
std::pair<Cause, Cause> find_causes(std::span<const Wait> call, std::span<const Start> starts,
                                    Nanoseconds clock_error) {
    Cause last;
    Cause worst;
    for (const Wait& wait : call) {
        const Need& need = wait.need;
        // A peer that posts a receive and sends together is late as a sender.
        const Nanoseconds handicap = need.kind == Lateness::receiver ? shortest_delay : 0;
        for (auto start = std::ranges::lower_bound(starts, std::pair(need.channel, need.first), {}, key_of);
             start != starts.end() && key_of(*start) <= std::pair(need.channel, need.last); ++start) {
            // The message was buffered, or has been numbered differently by its two sides.
            if (need.kind != Lateness::arrival && start->latest > wait.end + 2 * clock_error + microsecond)
                continue;
            if (const Nanoseconds length = time_until(wait, start->latest) - handicap; length > last.length)
                last = {length, &wait, &*start};
            if (const Nanoseconds length = caused_by(*start, wait) - handicap; length > worst.length)
                worst = {length, &wait, &*start};
        }
    }
    return {last, worst};
}

/// The time until that moment, times the number of such waits that this one stands for; and that number.
std::pair<Nanoseconds, double> estimate(const Wait& wait, Nanoseconds moment, const Sampling& sampling) {
    const Nanoseconds length = time_until(wait, moment);
    const double weight = sampling.weight_of(wait.need.channel, wait.begin, wait.begin + length);
    return {scaled(length, weight), weight};
}

void add_call(RankDelays& all, int rank, std::span<const Wait> call, std::span<const Start> starts,
              const Extent& extent) {
    const auto [last, worst] = find_causes(call, starts, extent.clock_error);
    if (!last.wait)
        return;
    Delays& delays = all.by_site[call.front().site];
    const auto [waited, weight] = estimate(*last.wait, last.start->latest, extent.sampling);
    delays.waited += waited;
    delays.for_work += std::min(waited, scaled(last.start->busiest.work, weight));
    all.waited_by_thread[call.front().thread] += waited;

    const int culprit = worst.wait ? extent.rank_of(worst.start->busiest.process) : -1;
    if (culprit < 0 || culprit == rank)
        return;
    const Starter& late = worst.start->busiest;
    const auto [waited_for_culprit, occasions] = estimate(*worst.wait, late.moment, extent.sampling);
    if (occasions == 0)
        return;
    const Nanoseconds caused = caused_by(*worst.start, *worst.wait);
    Blames& blames = delays.blames.at(static_cast<std::size_t>(worst.wait->need.kind));
    blames.by_culprit[culprit].add({waited_for_culprit, scaled(caused, occasions), std::llround(occasions), late.site});
    blames.by_victim[rank] += scaled(caused, occasions);
    blames.fluke = std::max(blames.fluke, std::min(caused, longest_hiccup));
}

} // namespace

void Blame::add(const Blame& other) {
    waited += other.waited;
    caused += other.caused;
    waits += other.waits;
    origin = other.origin;
}

void Blames::add(const Blames& other) {
    for (const auto& [culprit, blame] : other.by_culprit)
        by_culprit[culprit].add(blame);
    for (const auto& [victim, caused] : other.by_victim)
        by_victim[victim] += caused;
    fluke = std::max(fluke, other.fluke);
}

void Delays::add(const Delays& other) {
    waited += other.waited;
    for_work += other.for_work;
    for (std::size_t kind = 0; kind < blames.size(); ++kind)
        blames[kind].add(other.blames[kind]);
}

void put_in_order(std::vector<Start>& starts, const Sampling& sampling) {
    std::erase_if(starts, [&](const Start& start) { return !sampling.keeps(start); });
    std::ranges::sort(starts, {}, key_of);
    std::size_t kept = 0;
    for (const Start& start : starts) {
        if (kept == 0 || key_of(starts[kept - 1]) != key_of(start)) {
            starts[kept++] = start;
            continue;
        }
        Start& all = starts[kept - 1];
        all.level = std::max(all.level, start.level);
        all.latest = std::max(all.latest, start.latest);
        all.busiest = start.busiest.work > all.busiest.work ? start.busiest : all.busiest;
    }
    starts.resize(kept);
}

RankDelays find_delays(int rank, std::span<const Wait> waits, std::span<const Start> starts, const Extent& extent) {
    RankDelays delays;
    while (!waits.empty()) {
        const std::span call(waits.begin(), std::ranges::find_if(waits, [&](const Wait& wait) {
                                 return wait.begin != waits.front().begin || wait.thread != waits.front().thread;
                             }));
        add_call(delays, rank, call, starts, extent);
        waits = waits.subspan(call.size());
    }
    return delays;
}

} // namespace tutti::profiler
