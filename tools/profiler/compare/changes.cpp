#include "profiler/compare/changes.hpp"

#include "base/text.hpp"
#include "profiler/report/words.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::profiler {
namespace {

/// Of the longer run. Repeats of one run differ by as much.
constexpr double least_change = 0.02;

std::string seconds_text(double seconds) {
    constexpr double longest = 1e9;
    return time_text(scaled(second, std::min(seconds, longest)));
}

const StoredCall& call_in(const StoredProfile& profile, const std::string& name) {
    static const StoredCall none;
    const auto found = profile.calls.find(name);
    return found != profile.calls.end() ? found->second : none;
}

/// A site's file or function, and its line or offset in that, which an edit may move.
std::pair<std::string, Count> parts_of(const std::string& site) {
    if (const std::size_t plus = site.rfind("+0x"); plus != npos)
        return {site.substr(0, plus),
                parse_integer<Count>(split(std::string_view(site).substr(plus + 1), "x)").back(), 16).value_or(0)};
    const std::size_t colon = std::min(site.rfind(':'), site.size());
    return {site.substr(0, colon),
            parse_integer<Count>(std::string_view(site).substr(std::min(colon + 1, site.size()))).value_or(0)};
}

/// Gives the old sites their new names. Where a file has as many in both runs, they are taken to be the same, in order.
std::map<std::string, double> follow_moves(const StoredCall& before, const StoredCall& after) {
    std::map<std::string, std::array<std::multimap<Count, std::string>, 2>> by_file;
    for (std::size_t side = 0; const StoredCall* call : {&before, &after}) {
        for (const auto& [site, time] : call->sites) {
            auto [file, place] = parts_of(site);
            by_file[std::move(file)].at(side).emplace(place, site);
        }
        ++side;
    }
    std::map<std::string, double> moved;
    for (const auto& [file, sides] : by_file) {
        auto later = sides[1].begin();
        for (const auto& [place, site] : sides[0])
            moved[sides[0].size() == sides[1].size() ? later++->second : site] = before.sites.at(site);
    }
    return moved;
}

/// The site that has done most for the change in the call's time, where that is weighted.
std::string site_of_change(const StoredCall& before, double weight_before, const StoredCall& after,
                           double weight_after) {
    std::map<std::string, double> growths;
    for (const auto& [site, time] : follow_moves(before, after))
        growths[site] -= weight_before * time;
    for (const auto& [site, time] : after.sites)
        growths[site] += weight_after * time;
    const double sign = weight_after * after.time >= weight_before * before.time ? 1 : -1;
    const auto most = std::ranges::max_element(growths, {}, [&](const auto& entry) { return sign * entry.second; });
    return most != growths.end() ? most->first : "";
}

/// Empty if nothing stands out.
std::string reason_for_change(const StoredUsage& before, const StoredUsage& after) {
    constexpr double marked = 1.25;
    const bool grows = after.time > before.time;
    const auto factor = [&](double old, double now) { return grows ? now / old : old / now; };
    if (before.calls == 0 || after.calls == 0)
        return grows ? "; it is new" : "; it is gone";
    if (factor(before.calls, after.calls) >= marked)
        return fmt::format("; each rank calls it {} times, against {}", count_text(std::llround(after.calls)),
                           count_text(std::llround(before.calls)));
    if ((after.waiting - before.waiting) / (after.time - before.time) >= 0.5)
        return fmt::format("; it waits {} for late ranks", grows ? "longer" : "less");
    if (std::max(before.bytes, after.bytes) > 0 && factor(before.bytes, after.bytes) >= marked)
        return fmt::format("; it moves {}, against {}", bytes_text(std::llround(after.bytes)),
                           bytes_text(std::llround(before.bytes)));
    return {};
}

std::string change_text(const Change& change) {
    return fmt::format("{} became {} by {}, from {} to {} for each rank{}", change.what,
                       change.after > change.before ? "slower" : "faster",
                       seconds_text(std::abs(change.after - change.before)), seconds_text(change.before),
                       seconds_text(change.after), change.site.empty() ? "" : ", mostly at " + change.site);
}

void name_limit(Scaling& scaling) {
    const StoredProfile& few = *scaling.runs.front();
    const StoredProfile& many = *scaling.runs.back();
    const auto growth = [&](double before, double after) { return many.ranks * after - few.ranks * before; };
    double most = 0;
    for (const auto& [name, call] : many.calls)
        if (const double own = growth(call_in(few, name).time, call.time); own > most)
            std::tie(most, scaling.limiting_call) = std::pair(own, name);
    if (most > 0) {
        const StoredCall& before = call_in(few, scaling.limiting_call);
        const StoredCall& after = call_in(many, scaling.limiting_call);
        scaling.sentences.push_back(
            fmt::format("the call that limits the scaling is {}, mostly at {}: it takes {} of the run on {} ranks, "
                        "against {} on {}{}",
                        scaling.limiting_call, site_of_change(before, few.ranks, after, many.ranks),
                        percent_text(after.time / many.time), many.ranks, percent_text(before.time / few.time),
                        few.ranks, 2 * after.waiting > after.time ? ", and mostly waits for late ranks" : ""));
    }
    if (const double own = growth(few.computing, many.computing); own > most && own > 0.1 * few.ranks * few.time)
        scaling.sentences.push_back(
            fmt::format("computing grows more than any call, from {} to {} over all ranks: the problem is larger, work "
                        "is repeated, or ranks compete for cores or memory",
                        seconds_text(few.ranks * few.computing), seconds_text(many.ranks * many.computing)));
}

} // namespace

std::string verdict_of(const StoredProfile& before, const StoredProfile& after) {
    const double growth = growth_of(before, after);
    const std::string words = std::abs(growth) < least_change ? "about as fast as"
                              : growth > 0                    ? percent_text(growth) + " slower than"
                                                              : percent_text(-growth) + " faster than";
    return fmt::format("{} is {} {}: it takes {}, against {}", after.path, words, before.path, seconds_text(after.time),
                       seconds_text(before.time));
}

std::vector<Change> changes_between(const StoredProfile& before, const StoredProfile& after) {
    std::vector<Change> changes{{"computing", "", before.computing, after.computing}};
    std::map<std::string, StoredCall> all = before.calls;
    all.insert(after.calls.begin(), after.calls.end());
    for (const auto& [name, any] : all) {
        const StoredCall& old = call_in(before, name);
        const StoredCall& now = call_in(after, name);
        changes.push_back({name, site_of_change(old, 1, now, 1), old.time, now.time});
    }
    for (Change& change : changes)
        if (std::abs(change.after - change.before) >= least_change * std::max(before.time, after.time))
            change.text = change_text(change) +
                          (&change == changes.data()
                               ? ""
                               : reason_for_change(call_in(before, change.what), call_in(after, change.what)));
    std::ranges::sort(changes, std::greater(),
                      [](const Change& change) { return std::abs(change.after - change.before); });
    return changes;
}

std::optional<Scaling> scaling_of(std::span<const StoredProfile> profiles) {
    std::map<int, const StoredProfile*> by_ranks;
    for (const StoredProfile& profile : profiles)
        if (const StoredProfile*& best = by_ranks[profile.ranks]; !best || profile.time < best->time)
            best = &profile;
    if (by_ranks.size() < 2)
        return {};
    Scaling scaling;
    for (const auto& [ranks, profile] : by_ranks)
        scaling.runs.push_back(profile);
    const StoredProfile& few = *scaling.runs.front();
    const StoredProfile& many = *scaling.runs.back();
    const double speed_up = few.time / many.time;
    const StoredProfile& quickest = **std::ranges::min_element(scaling.runs, {}, &StoredProfile::time);
    scaling.sentences.push_back(fmt::format("from {} to {} ranks the speed-up is {:.2f}, which is {} of the ideal for "
                                            "one problem; the quickest run is on {}",
                                            few.ranks, many.ranks, speed_up,
                                            percent_text(speed_up * few.ranks / many.ranks), quickest.ranks));
    name_limit(scaling);
    return scaling;
}

} // namespace tutti::profiler
