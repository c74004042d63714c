#include "mpi/check/one_sided.hpp"

#include "datatype/cursor.hpp"

namespace tutti::mpi::check {
namespace {

/// In place of a fence's number.
constexpr std::uint64_t posted_epoch = 0;
constexpr std::uint64_t fences_remembered = 4;
/// An epoch's later accesses to a target are not compared with other origins'.
constexpr std::size_t most_accesses_told = 1 << 16;

bool conflict(Effect one, Effect other) {
    const auto is_atomic = [](Effect effect) { return effect == Effect::accumulates || effect == Effect::fetches; };
    const auto only_reads = [](Effect effect) { return effect == Effect::reads || effect == Effect::fetches; };
    return !(is_atomic(one) && is_atomic(other)) && !(only_reads(one) && only_reads(other));
}

const char* verb_of(Effect effect) {
    return effect == Effect::writes ? "writes them" : effect == Effect::accumulates ? "updates them" : "reads them";
}

void verify_once(std::optional<Seal>& kept) {
    if (const std::optional<Seal> seal = std::exchange(kept, {}))
        seal->verify("an origin buffer changed while its one-sided call was in flight",
                     "leave the buffer alone until a flush, an unlock, a fence or a complete has ended the call");
}

} // namespace

AccessLog::Spans::iterator AccessLog::first_reaching(Spans& spans, Count start) {
    const auto next = spans.upper_bound(start);
    return next != spans.begin() && std::prev(next)->second.end > start ? std::prev(next) : next;
}

void AccessLog::fill_gaps(Spans& spans, Count start, Count end, const std::shared_ptr<const Accessor>& accessor) {
    for (auto next = first_reaching(spans, start); start < end; start = (next++)->second.end)
        if (next == spans.end() || next->first > start)
            next =
                spans.emplace_hint(next, start, Span{next == spans.end() ? end : std::min(end, next->first), accessor});
}

void AccessLog::add(ProcessName origin, const TargetAccess& access, int target, bool is_compared_with_own) {
    const auto accessor = std::make_shared<const Accessor>(Accessor{origin, access.call, access.site});
    const auto compare = [&](Effect earlier, Count start, Count end) {
        Spans& spans = spans_[static_cast<std::size_t>(earlier)];
        for (auto next = first_reaching(spans, start); next != spans.end() && next->first < end; ++next)
            if (const Accessor& other = *next->second.accessor; is_compared_with_own || other.process != origin)
                return report(
                    Finding::conflict,
                    fmt::format("two one-sided calls in one epoch conflict, at bytes {} to {} of rank {}'s window",
                                std::max(start, next->first), std::min(end, next->second.end) - 1, target),
                    {line_of(other.process, other.call, other.site, verb_of(earlier)),
                     line_of(origin, access.call, access.site, verb_of(access.effect))},
                    "complete the first by a flush or a fence before the second, or use accumulate calls for both");
    };
    for (std::size_t bound = 0; bound + 1 < access.bounds.size(); bound += 2)
        for (int earlier = 0; earlier < effect_count; ++earlier)
            if (conflict(static_cast<Effect>(earlier), access.effect))
                compare(static_cast<Effect>(earlier), access.bounds[bound], access.bounds[bound + 1]);
    for (std::size_t bound = 0; bound + 1 < access.bounds.size(); bound += 2)
        fill_gaps(spans_.at(static_cast<std::size_t>(access.effect)), access.bounds[bound], access.bounds[bound + 1],
                  accessor);
}

std::function<void()> WindowChecker::note(const OneSidedCall& call) {
    const Origin origin = Origin::here();
    // What the call brings must be there before anything is sealed: it may go to the origin buffer.
    if (call.effect != Effect::writes)
        region_.flush_locally(call.target);
    Target& target = targets_[call.target];
    const auto seal = target.seals.emplace_back(std::make_shared<std::optional<Seal>>());
    if (call.buffer.bytes() > 0)
        seal->emplace(Use(call.buffer, call.effect == Effect::reads ? Access::write : Access::read), origin);

    TargetAccess access{call.effect, origin.call, origin.place()};
    datatype::for_each_run(*call.type, 0, call.bytes, [&](Count displacement, Count length) {
        access.bounds.insert(access.bounds.end(), {call.offset + displacement, call.offset + displacement + length});
    });
    target.log.add(runtime::Job::current().self(), access, call.target, true);
    if (target.accesses.size() < most_accesses_told)
        target.accesses.push_back(std::move(access));
    return [this, seal, rank = call.target, effect = call.effect] {
        verify_once(*seal);
        // Which of the reads it was is not kept, so all are taken to be over.
        if (const auto found = targets_.find(rank); found != targets_.end() && effect != Effect::writes)
            found->second.log.forget(effect);
    };
}

template <typename Visit>
void WindowChecker::for_targets(int target, Visit visit) {
    for (auto next = targets_.lower_bound(target); next != targets_.end() && (target < 0 || next->first == target);)
        visit(next++);
}

void WindowChecker::complete_locally(int target) {
    for_targets(target, [](auto entry) {
        for (const auto& seal : std::exchange(entry->second.seals, {}))
            verify_once(*seal);
        // A call that fetches has been at its target once its result is here.
        for (const Effect effect : {Effect::reads, Effect::fetches, Effect::accumulates})
            entry->second.log.forget(effect);
    });
}

void WindowChecker::complete(int target) {
    complete_locally(target);
    for_targets(target, [this](auto entry) { targets_.erase(entry); });
}

void WindowChecker::tell_targets(std::uint64_t epoch) {
    for (auto& [rank, target] : targets_)
        tell(region_.queues(rank).peer, EpochAccesses{id_, epoch, std::move(target.accesses)});
    complete(-1);
}

void WindowChecker::end_fence_epoch() {
    tell_targets(++fences_);
}

void WindowChecker::end_access_epoch() {
    tell_targets(posted_epoch);
}

void WindowChecker::compare_origins() {
    engine::progress();
    for (const auto& [origin, told] : take_accesses(id_))
        for (const TargetAccess& access : told.accesses)
            exposed_[told.epoch].add(origin, access, region_.members().own_rank(), false);
    std::erase_if(exposed_, [this](const auto& entry) {
        return entry.first == posted_epoch || entry.first + fences_remembered < fences_;
    });
}

} // namespace tutti::mpi::check
