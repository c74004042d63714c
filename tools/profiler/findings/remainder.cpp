// Where the time goes, in a run that has no one fault.
#include "profiler/findings/rules.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

struct Explanation {
    const char* kind;
    /// It is followed by the share and the place.
    const char* text;
    const char* remedy;
    Nanoseconds (*cost_of)(const LineReport&);
};

bool mostly_misses(const LineReport& site) {
    return site.usage.misses > site.usage.calls / 2;
}

Nanoseconds unless_waiting(const LineReport& site, bool applies) {
    return applies ? site.usage.time - site.delays.waited : 0;
}

bool moves_data(const LineReport& site) {
    constexpr Count much = 4 * kib;
    return site.line.category < Category::file && !mostly_misses(site) &&
           site.usage.bytes + site.usage.completed_bytes > much * site.usage.calls;
}

/// Between them they take all of every site's time.
constexpr std::array explanations{
    Explanation{"serialisation", "ranks wait for each other by turns",
                "let them work at the same time: even out each step's work, or wait later, by nonblocking calls",
                [](const LineReport& site) { return site.delays.for_work; }},
    Explanation{"knock_on", "ranks wait for others that are not computing, but waiting in turn or kept from running",
                "look for a chain of sends and receives that could all start at once, and for other load on the cores",
                [](const LineReport& site) { return site.delays.waited - site.delays.for_work; }},
    Explanation{"bandwidth", "bound by bandwidth: large transfers go on",
                "move less data, or do more work for each transfer",
                [](const LineReport& site) { return unless_waiting(site, moves_data(site)); }},
    Explanation{"polling", "tests and probes find nothing", "poll less often, or wait by a call that blocks",
                [](const LineReport& site) {
                    return unless_waiting(site, site.line.category < Category::file && mostly_misses(site));
                }},
    Explanation{"synchronisation", "calls that move little data wait or synchronise",
                "make fewer of them, and see to it that the other side has its core and is ready",
                [](const LineReport& site) {
                    return unless_waiting(site, site.line.category < Category::file && !mostly_misses(site) &&
                                                    !moves_data(site));
                }},
    Explanation{"file_system", "bound by the file system: file calls go on",
                "read and write less often, overlap that with work by nonblocking calls, or use more stripes",
                [](const LineReport& site) { return unless_waiting(site, site.line.category == Category::file); }},
    Explanation{"setup", "set-up and clean-up go on",
                "profile a longer run, and make communicators and windows once and not in every step",
                [](const LineReport& site) { return unless_waiting(site, site.line.category == Category::setup); }},
};

} // namespace

void explain_the_rest(const Report& report, Findings& findings) {
    const double in_calls = ratio(report.time_in_calls(), report.total_time());
    double explained = 0;
    for (const Finding& finding : findings)
        explained += finding.share;
    // Where ranks have died in calls, their endings tell why those took long.
    if (3 * in_calls <= 1 || 3 * explained >= in_calls ||
        std::ranges::any_of(report.standstills, &StandstillReport::is_inside))
        return;
    const Explanation& best = *std::ranges::max_element(
        explanations, {}, [&](const Explanation& each) { return Cost(report, each.cost_of).time; });
    const Cost cost(report, best.cost_of);
    if (cost.sites.empty())
        return;
    const std::vector sites = cost.sites_of_worst_call();
    const double share = std::min(ratio(cost.time, report.total_time()), 1.0);
    findings.push_back(
        placed({.kind = best.kind,
                .text = fmt::format("{}, for {} of the run, most at {}, {}", best.text, percent_text(share),
                                    sites.front()->line.call, sites.front()->line.place),
                .remedy = best.remedy,
                .share = share},
               sites));
}

} // namespace tutti::profiler
