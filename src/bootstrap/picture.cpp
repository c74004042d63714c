#include "bootstrap/picture.hpp"

#include "base/rank_list.hpp"
#include "bootstrap/source_lines.hpp"
#include "os/procfs.hpp"

#include <algorithm>
#include <set>

namespace tutti::bootstrap {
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

std::vector<RankGroup> group(const std::vector<Stance>& stances, bool by_arguments) {
    std::vector<RankGroup> groups;
    std::map<std::tuple<std::string_view, Site, std::string_view, std::string_view>, std::size_t> places;
    for (int rank = 0; const Stance& stance : stances) {
        const std::string_view arguments = by_arguments ? stance.arguments : std::string_view();
        const auto [place, is_new] =
            places.try_emplace({stance.call, stance.site, stance.remark, arguments}, groups.size());
        RankGroup& same = is_new ? groups.emplace_back(RankGroup{stance}) : groups[place->second];
        same.ranks.push_back(rank++);
        same.arguments_vary |= stance.arguments != same.stance.arguments;
    }
    return groups;
}

std::string call_of(const RankGroup& group) {
    const Stance& stance = group.stance;
    if (stance.arguments.empty())
        return stance.call;
    return fmt::format("{}({}){}", stance.call, stance.arguments, group.arguments_vary ? " and the like" : "");
}

/// Names come from the program, and must not break a line or act on the terminal.
std::string as_line(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    return "\n  " + text.substr(0, text.find_last_not_of(' ') + 1);
}

} // namespace

std::string draw_groups(const std::vector<RankGroup>& groups) {
    std::map<Site, std::string> sites;
    std::size_t ranks_width = 0;
    std::size_t call_width = 0;
    for (const RankGroup& each : groups) {
        sites.try_emplace(each.stance.site);
        ranks_width = std::max(ranks_width, ranks_text(each.ranks).size());
        call_width = std::max(call_width, std::min(call_of(each).size(), widest_column));
    }
    name_sites(sites);
    std::string text;
    for (const RankGroup& each : groups) {
        const std::string& remark = each.stance.remark;
        text += as_line(fmt::format("{:<{}}  {:<{}}  {}{}", ranks_text(each.ranks), ranks_width, call_of(each),
                                    call_width, sites[each.stance.site], remark.empty() ? "" : "  (" + remark + ")"));
    }
    return text;
}

void add_stance(RankDescription& description, const NodeShare& share, int rank, Serial survey) {
    std::optional<Stance> stance = description.pid != 0 ? read_stance(share, rank, survey) : std::nullopt;
    description.has_answered = stance.has_value();
    description.stance = stance ? std::move(*stance) : Stance{state_of_silent(description)};
}

std::string draw_picture(const JobDescription& job) {
    std::vector<Stance> stances;
    for (const RankDescription& rank : job.ranks)
        stances.push_back(rank.stance);
    const std::vector<RankGroup> exact = group(stances, true);
    std::string text = draw_groups(exact.size() <= most_exact_lines ? exact : group(stances, false));
    for (std::set<std::string_view> hints; const Stance& stance : stances)
        if (!stance.hint.empty() && hints.size() < most_hints && hints.insert(stance.hint).second)
            text += as_line("hint: " + stance.hint);
    return text;
}

} // namespace tutti::bootstrap
