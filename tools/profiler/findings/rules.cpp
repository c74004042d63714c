#include "profiler/findings/rules.hpp"

#include "profiler/report/paths.hpp"

#include <algorithm>

namespace tutti::profiler {

bool matters(Nanoseconds losses, const Report& report) {
    const Count ranks = std::max<Count>(std::ssize(report.ranks), 1);
    return matters(losses / ranks, report.total_time() / ranks);
}

Cost::Cost(const Report& report, const std::function<Nanoseconds(const LineReport&)>& cost_of) {
    for (const CallReport& call : report.calls) {
        for (const LineReport& site : call.lines) {
            if (const Nanoseconds cost = cost_of(site); cost > 0) {
                sites.emplace_back(cost, &site);
                time += cost;
                usage.add(site.usage);
            }
        }
    }
    std::ranges::sort(sites, std::greater());
}

std::vector<const LineReport*> Cost::sites_of_worst_call(std::size_t place) const {
    std::map<std::string_view, Nanoseconds> by_call;
    for (const auto& [cost, site] : sites)
        by_call[site->line.call] += cost;
    std::vector<std::pair<Nanoseconds, std::string_view>> calls;
    calls.reserve(by_call.size());
    for (const auto& [call, cost] : by_call)
        calls.emplace_back(cost, call);
    std::ranges::sort(calls, std::greater());
    std::vector<const LineReport*> chosen;
    if (place < calls.size() && 4 * calls[place].first >= calls[0].first)
        for (const auto& [cost, site] : sites)
            if (site->line.call == calls[place].second)
                chosen.push_back(site);
    return chosen;
}

Finding placed(Finding finding, std::span<const LineReport* const> sites) {
    const LineReport& first = *sites.front();
    finding.line = first.line;
    finding.share = std::min(finding.share, 1.0);
    finding.path = main_path_of(sites);
    const bool says_all = first.paths.size() == 1 && !first.paths.begin()->first.empty() &&
                          first.paths.begin()->first.back().place == first.line.place &&
                          first.line.place.find("+0x") == std::string::npos;
    if (const std::string callers = says_all ? "" : callers_text(finding.path, first.line.place); !callers.empty())
        finding.text += fmt::format("; called mostly from {}", callers);
    return finding;
}

} // namespace tutti::profiler
