#include "coll/node/node_segment.hpp"

#include "engine/progress/absent_peers.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "os/cpu/cache.hpp"

#include <utility>

namespace tutti::coll {

/// A counter's low bits count members, and the rest sum a hash of their calls. So the last to arrive knows whether all
/// agree without reading their lines.
NodeSegment::Tally NodeSegment::count_in(const Team& team, const FanInNode& node) {
    constexpr std::uint64_t count_mask = (1 << 20) - 1;
    const std::uint64_t ticket = (mix(call_of(team), team.signature().bytes) & ~count_mask) + 1;
    if (&node == path_.data())
        sum_ = ticket;
    std::atomic<std::uint64_t>& counter = counters_[1 + node.number].value;
    sum_ += counter.fetch_add(sum_, std::memory_order_acq_rel);
    if (std::cmp_not_equal(sum_ & count_mask, node.members))
        return Tally::incomplete;
    counter.store(0, std::memory_order_relaxed);
    return sum_ == ticket * node.members ? Tally::unanimous : Tally::divided;
}

void NodeSegment::release(const Team& team, Tally tally) {
    const auto merged = line_at(step_, 0).data;
    for (int line = 0; line < verdict_lines(); ++line) {
        Line& verdict = line_at(step_, size_ + line);
        verdict.call = tally == Tally::unanimous;
        verdict.data = merged;
        verdict.step.store(step_, std::memory_order_release);
    }
    // A member of a nonblocking call may be computing, and would not pass the news on.
    if (team.may_block())
        wake_children_of(-1);
    else
        wake_members();
}

void NodeSegment::note_wait() const {
    for (engine::Peer* peer : others_)
        engine::AbsentPeers::note_news(*peer);
}

/// A message with this operation's tag shows that its sender is in some other call, and will not come; unless the
/// operation has a level across nodes too.
const engine::UnexpectedMessage* NodeSegment::find_stray(const Team& team) const {
    return team.is_narrowed() ? nullptr : team.group().context().find_unexpected(nullptr, team.tag());
}

bool NodeSegment::is_wait_over(Team& team) {
    return is_step_complete() || team.group().context().is_revoked() || find_stray(team);
}

void NodeSegment::give_up(Team& team) const {
    if (team.group().context().is_revoked()) {
        // A further step would overwrite a cell that a member who does not know yet may still be reading.
        Sequence& sequence = team.sequence();
        sequence.abandoned = std::move(sequence.segment);
    } else {
        const engine::Envelope& envelope = find_stray(team)->envelope;
        team.note_mismatch(
            ErrorClass::not_same, team.group().members().rank_of(envelope.source),
            fmt::format("{} and sent {} bytes", CallSignature::of(envelope.digest).describe(), envelope.bytes));
    }
    team.finish();
}

[[gnu::always_inline]] inline void NodeSegment::check_step(Team& team) {
    bool all_agree = true;
    if (plan_.counts_arrivals) {
        all_agree = line_at(step_, own_verdict_).call != 0;
        wake_children_of(rank_);
    } else {
        // All have done with the line of the step before, whose trip can overlap the way out and back in. After a step
        // with data in a cell, that was measured to slow the reading of it.
        if (team.signature().bytes <= Line::capacity)
            os::claim_line(&line_at(step_ + 1, rank_));
        for (int other = 0; other < size_ - 1; ++other) {
            all_agree &= agrees(other + (other >= rank_), team);
            doorbells_[other]->ring();
        }
    }
    if (!all_agree) [[unlikely]]
        report_disagreement(team);
}

void NodeSegment::end_step(Team& team) {
    if (!is_step_complete())
        give_up(team);
    check_step(team);
}

[[gnu::noinline]] void NodeSegment::wait_patiently(Team& team) {
    engine::wait_until([&] { return is_wait_over(team); });
    if (!is_step_complete())
        give_up(team);
}

void NodeSegment::wait(Team& team) {
    // Watching the lines for a moment is quicker than rounds of progress.
    constexpr int patience = 128;
    for (int round = 0; !is_step_complete(); ++round) {
        if (round == patience || plan_.is_oversubscribed) {
            wait_patiently(team);
            break;
        }
        engine::relax_cpu_briefly();
    }
    check_step(team);
    // A call over messages since the last step may have left a stray in a queue, where Team::finish cannot see it.
    const bool follows_messages = static_cast<std::uint16_t>(team.tag() - (line_at(step_ - 1, rank_).call >> 16)) > 1;
    // Members that never have to wait must still serve processes outside the collective group.
    constexpr std::uint32_t steps_between_progress = 64;
    if (follows_messages || step_ % steps_between_progress == 0)
        engine::progress();
}

/// Sleepers are woken only once the step is complete, by whoever sees that. The last to arrive always does.
void NodeSegment::wake_members() const {
    for (transport::shm::Doorbell* doorbell : doorbells_)
        doorbell->ring();
}

/// Among many, sleepers are woken down a tree, in which the first few ranks are the children of -1.
[[gnu::noinline]] void NodeSegment::wake_children_of(int rank) const {
    const int first = (rank + 1) * FanInNode::radix;
    for (int child = first; child < std::min(size_, first + FanInNode::radix); ++child)
        if (child != rank_)
            doorbells_[child < rank_ ? child : child - 1]->ring();
}

[[gnu::noinline]] void NodeSegment::report_disagreement(Team& team) const {
    for (int cell = 0; cell < size_; ++cell) {
        if (agrees(cell, team))
            continue;
        const Line& line = line_at(step_, cell);
        CallSignature theirs = CallSignature::of(static_cast<std::uint16_t>(line.call));
        theirs.bytes = line.bytes;
        const bool is_in_step = (line.call ^ call_of(team)) >> 16 == 0;
        const bool is_longer =
            theirs.collective == team.signature().collective && theirs.bytes > team.signature().bytes;
        team.note_mismatch(is_longer ? ErrorClass::truncate : ErrorClass::not_same, team.member(cell),
                           theirs.describe() + (is_in_step ? "" : " after a different number of collective calls"));
    }
    team.finish();
}

} // namespace tutti::coll
