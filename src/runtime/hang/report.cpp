#include "runtime/hang/report.hpp"

#include "base/rank_list.hpp"
#include "base/text.hpp"
#include "os/procfs.hpp"
#include "runtime/stacks/unwinder.hpp"

#include <algorithm>
#include <set>

namespace tutti::runtime {
namespace {

/// With more states than this, those that differ only in their arguments share a line.
constexpr std::size_t most_exact_lines = 16;
constexpr std::size_t most_hints = 4;
/// A longer entry pushes the rest of its own line along, and not every line's.
constexpr std::size_t widest_column = 64;

const char* state_of_silent(const RankDescription& rank) {
    if (rank.pid == 0)
        return rank.phase == Phase::finished ? "finalized and exited" : "exited";
    if (os::is_stopped(rank.pid))
        return "stopped";
    if (rank.phase == Phase::started)
        return "running";
    return rank.phase == Phase::finished ? "running, after finalize" : "running, before init";
}

std::vector<RankGroup> group(const std::vector<WaitState>& wait_states, bool by_arguments) {
    std::vector<RankGroup> groups;
    std::map<std::tuple<std::string_view, Site, std::string_view, std::string_view>, std::size_t> places;
    for (int rank = 0; const WaitState& wait_state : wait_states) {
        const std::string_view arguments = by_arguments ? wait_state.arguments : std::string_view();
        const auto [place, is_new] =
            places.try_emplace({wait_state.call, wait_state.site, wait_state.remark, arguments}, groups.size());
        RankGroup& same = is_new ? groups.emplace_back(RankGroup{wait_state}) : groups[place->second];
        same.ranks.push_back(rank++);
        same.arguments_vary |= wait_state.arguments != same.wait_state.arguments;
    }
    return groups;
}

std::string call_of(const RankGroup& group) {
    const WaitState& wait_state = group.wait_state;
    if (wait_state.arguments.empty())
        return wait_state.call;
    return fmt::format("{}({}){}", wait_state.call, wait_state.arguments, group.arguments_vary ? " and the like" : "");
}

} // namespace

std::string draw_groups(const std::vector<RankGroup>& groups) {
    std::map<Site, std::string> sites;
    std::size_t ranks_width = 0;
    std::size_t call_width = 0;
    for (const RankGroup& each : groups) {
        sites.try_emplace(each.wait_state.site);
        ranks_width = std::max(ranks_width, ranks_text(each.ranks).size());
        call_width = std::max(call_width, std::min(call_of(each).size(), widest_column));
    }
    name_sites(sites);
    std::string text;
    for (const RankGroup& each : groups) {
        const std::string& remark = each.wait_state.remark;
        text += as_report_line(fmt::format("{:<{}}  {:<{}}  {}{}", ranks_text(each.ranks), ranks_width, call_of(each),
                                           call_width, sites[each.wait_state.site],
                                           remark.empty() ? "" : "  (" + remark + ")"));
    }
    return text;
}

void add_wait_state(RankDescription& description, const NodeShare& share, int rank, Serial state_query) {
    std::optional<WaitState> wait_state =
        description.pid != 0 ? read_wait_state(share, rank, state_query) : std::nullopt;
    description.has_answered = wait_state.has_value();
    description.wait_state = wait_state ? std::move(*wait_state) : WaitState{state_of_silent(description)};
}

std::string draw_hang_report(const JobDescription& job) {
    std::vector<WaitState> wait_states;
    for (const RankDescription& rank : job.ranks)
        wait_states.push_back(rank.wait_state);
    const std::vector<RankGroup> exact = group(wait_states, true);
    std::string text = draw_groups(exact.size() <= most_exact_lines ? exact : group(wait_states, false));
    for (std::set<std::string_view> hints; const WaitState& wait_state : wait_states)
        if (!wait_state.hint.empty() && hints.size() < most_hints && hints.insert(wait_state.hint).second)
            text += as_report_line("hint: " + wait_state.hint);
    return text;
}

} // namespace tutti::runtime
