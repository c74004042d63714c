#include "tutti/races/blame.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>

namespace tutti::command {
namespace {

using runtime::CallSite;
using runtime::Match;
using runtime::RankGroup;

/// Ways to tell choices apart. The first sees only messages that have slipped into another round of a loop, which is
/// seldom harmless; the others see any change of order, which often is.
enum class Aspect : std::uint8_t { round_of_match, order_of_matches, order_of_completions };

/// A choice, in terms that are the same in every run.
struct Decision {
    /// Its round, or its place among the choices of its call.
    std::uint64_t occasion = 0;
    int rank = 0;
    CallSite call;
    /// A sender and the number of its message, or the places of requests.
    std::vector<int> outcome;

    auto operator<=>(const Decision&) const = default;
};

/// With the send that was matched, if any.
using Decisions = std::map<Decision, CallSite>;

void add_matches(Decisions& decisions, const RunRecord& run, int rank, Aspect aspect) {
    std::vector<Match> matches = run[rank].matches;
    std::ranges::stable_sort(matches, {}, &Match::transfer);
    std::map<CallSite, std::uint64_t> calls;
    std::map<std::pair<CallSite, int>, int> messages;
    for (const Match& match : matches) {
        const CallSite& call = run[rank].site(match.site);
        const bool is_known = match.sender >= 0 && match.sender < std::ssize(run);
        decisions[{aspect == Aspect::round_of_match ? match.round : calls[call]++,
                   rank,
                   call,
                   {match.sender, messages[{call, match.sender}]++}}] =
            is_known ? run[match.sender].site(match.send_site) : CallSite{"a send of another job"};
    }
}

void add_completions(Decisions& decisions, const runtime::RankRecord& record, int rank) {
    std::map<CallSite, std::uint64_t> calls;
    for (const runtime::Choice& choice : record.choices)
        if (const CallSite& call = record.site(choice.site); !choice.outcome.empty() && !call.call.ends_with("robe"))
            decisions[{calls[call]++, rank, call, choice.outcome}];
}

Decisions decisions_of(const RunRecord& run, Aspect aspect) {
    Decisions decisions;
    for (int rank = 0; rank < std::ssize(run); ++rank)
        if (aspect == Aspect::order_of_completions)
            add_completions(decisions, run[rank], rank);
        else
            add_matches(decisions, run, rank, aspect);
    return decisions;
}

RankGroup line_for(int rank, const CallSite& call, std::string remark) {
    return {{.call = call.call, .site = call.site, .remark = std::move(remark)}, {rank}};
}

class Comparison {
public:
    Comparison(const RunRecord& bad, std::span<const RunRecord> good, Aspect aspect)
        : aspect_(aspect), bad_(decisions_of(bad, aspect)), reference_(decisions_of(good.front(), aspect)) {
        for (const RunRecord& run : good)
            for (const auto& [decision, send] : decisions_of(run, aspect))
                if (seen_.insert(decision).second && !reference_.contains(decision))
                    varying_.insert(decision.call);
    }

    /// The earliest that no good run made. A call whose choices vary among those too is less suspect.
    std::vector<RankGroup> blame(bool spares_varying_calls) const {
        for (const auto& [decision, send] : bad_)
            if (!seen_.contains(decision) && !(spares_varying_calls && varying_.contains(decision.call)))
                return aspect_ == Aspect::order_of_completions ? describe_completion(decision)
                                                               : describe_match(decision, send);
        return {};
    }

private:
    /// What the first good run decided on the same occasion.
    Decisions rivals_of(const Decision& decision) const {
        return {reference_.lower_bound({decision.occasion, decision.rank, decision.call}),
                reference_.lower_bound({decision.occasion, decision.rank, decision.call, {INT_MAX}})};
    }

    std::vector<RankGroup> describe_completion(const Decision& decision) const {
        std::string remark = fmt::format("completed index {}", fmt::join(decision.outcome, ","));
        for (const auto& [rival, none] : rivals_of(decision))
            remark += fmt::format(", and in a good run {}", fmt::join(rival.outcome, ","));
        return {line_for(decision.rank, decision.call, remark)};
    }

    std::vector<RankGroup> describe_match(const Decision& decision, const CallSite& send) const {
        const auto is_same_message = [&](const auto& entry) {
            return entry.first.rank == decision.rank && entry.first.call == decision.call &&
                   entry.first.outcome == decision.outcome;
        };
        const auto same = std::ranges::find_if(reference_, is_same_message);
        const bool has_slipped = aspect_ == Aspect::round_of_match && same != reference_.end();
        std::vector<RankGroup> lines{
            line_for(decision.rank, decision.call, "takes any source"),
            line_for(decision.outcome[0], send,
                     !has_slipped ? "matched it in this run"
                                  : fmt::format("matched it in this run, and in a good run only in {} round",
                                                same->first.occasion > decision.occasion ? "a later" : "an earlier"))};
        std::map<CallSite, std::set<int>> rivals;
        for (const auto& [rival, rival_send] : rivals_of(decision))
            rivals[rival_send].insert(rival.outcome[0]);
        for (const auto& [rival_send, senders] : rivals) {
            lines.push_back(line_for(0, rival_send, "matched it in a good run"));
            lines.back().ranks.assign(senders.begin(), senders.end());
        }
        return lines;
    }

    Aspect aspect_;
    Decisions bad_;
    Decisions reference_;
    std::set<Decision> seen_;
    std::set<CallSite> varying_;
};

} // namespace

std::vector<RankGroup> blame_choice(const RunRecord& bad, std::span<const RunRecord> good) {
    std::vector<Comparison> comparisons;
    for (const Aspect aspect : {Aspect::round_of_match, Aspect::order_of_matches, Aspect::order_of_completions})
        comparisons.emplace_back(bad, good, aspect);
    for (const bool spares_varying_calls : {true, false})
        for (const Comparison& comparison : comparisons)
            if (std::vector<RankGroup> lines = comparison.blame(spares_varying_calls); !lines.empty())
                return lines;
    return {};
}

} // namespace tutti::command
