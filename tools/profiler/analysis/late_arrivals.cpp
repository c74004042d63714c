#include "profiler/analysis/late_arrivals.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

using profile::Deed;

constexpr Count most_pending_arrivals = 1 << 20;

Nanoseconds wait_of(const Arrival& early, const Arrival& late) {
    return std::min(late.begin, early.end) - early.begin;
}

} // namespace

void LateArrivals::add(const Arrival& arrival) {
    Context& context = contexts_[arrival.context];
    if (arrival.deed == Deed::freed) {
        if (++context.departures >= arrival.members && context.open.empty())
            contexts_.erase(arrival.context);
        return;
    }
    const Count place = context.members[arrival.rank].calls++ - context.closed;
    if (place < 0)
        return;
    if (place == std::ssize(context.open))
        context.open.emplace_back().reserve(static_cast<std::size_t>(std::min(arrival.members, 16)));
    context.open[place].push_back(arrival);
    ++pending_;
    if (place == 0 && std::ssize(context.open.front()) >= arrival.members) {
        judge(context, context.open.front());
        pending_ -= std::ssize(context.open.front());
        context.open.pop_front();
        ++context.closed;
    }
    if (pending_ > most_pending_arrivals)
        abandon_all();
}

void LateArrivals::judge(Context& context, std::vector<Arrival>& arrivals) {
    // Where members may leave before all have come, a lead in work lasts until someone has waited for it.
    const bool evens_out = arrivals.front().deed == Deed::met;
    for (Arrival& arrival : arrivals) {
        Nanoseconds& settled = context.members[arrival.rank].settled_work;
        const Nanoseconds since = std::max<Nanoseconds>(arrival.work - settled, 0);
        settled = evens_out ? arrival.work : settled;
        arrival.work = since;
    }
    const Arrival& last = *std::ranges::max_element(arrivals, {}, &Arrival::begin);
    const Arrival& busiest = *std::ranges::max_element(arrivals, {}, &Arrival::work);
    const auto caused_to = [&](const Arrival& other) {
        return std::min(wait_of(other, busiest), excess_work(busiest.work, other.work));
    };
    const Count victims =
        std::ranges::count_if(arrivals, [&](auto& each) { return caused_to(each) >= shortest_delay; });
    Nanoseconds longest = 0;
    for (const Arrival& arrival : arrivals) {
        if (const Nanoseconds waited = wait_of(arrival, last); waited >= shortest_delay)
            delays_.add_wait(arrival.site, waited);
        if (const Nanoseconds caused = caused_to(arrival); caused >= shortest_delay) {
            delays_.blame(arrival.site, {arrival.rank, busiest.rank, busiest.site, wait_of(arrival, busiest), caused},
                          victims);
            longest = std::max(longest, caused);
        }
    }
    if (!evens_out)
        context.members[busiest.rank].settled_work += longest;
}

/// Members keep count, so later collectives are still told apart.
void LateArrivals::abandon_all() {
    abandoned_ += std::exchange(pending_, 0);
    for (auto& [id, context] : contexts_) {
        context.closed += std::ssize(context.open);
        context.open.clear();
    }
}

} // namespace tutti::profiler
