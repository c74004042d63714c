#include "coll/node/node_segment.hpp"

#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "os/cpu/cache.hpp"

namespace tutti::coll {

/// A counter's low bits count members, and the rest sum a hash of their calls. So the last to arrive knows whether all
/// agree without reading their lines.
bool NodeSegment::count_in(const Team& team) {
    constexpr std::uint64_t count_mask = (1 << 20) - 1;
    const std::uint64_t ticket = (mix(call_of(team), team.signature().bytes) & ~count_mask) + 1;
    const auto completes = [](Counter& counter, std::uint64_t& sum, std::uint64_t members) {
        sum += counter.value.fetch_add(sum, std::memory_order_acq_rel);
        if ((sum & count_mask) != members)
            return false;
        counter.value.store(0, std::memory_order_relaxed);
        return true;
    };
    std::uint64_t sum = ticket;
    is_last_ = completes(counters_[2 + 2 * tree_.group], sum, tree_.group_size) &&
               (tree_.cluster_size == size_ || completes(counters_[3 + 2 * tree_.cluster], sum, tree_.cluster_size)) &&
               completes(counters_[1], sum, size_);
    is_unanimous_ = sum == ticket * size_;
    return is_last_ && is_unanimous_;
}

void NodeSegment::wait(Team& team) {
    bool all_agree = true;
    if (!plan_.counts_arrivals) {
        for (int cell = 0; cell < size_; ++cell) {
            if (cell == rank_)
                continue;
            await_cell(cell, team);
            all_agree &= agrees(cell, team);
        }
        // All have done with the line of the step before, whose trip can overlap the way out and back in. After a step
        // with data in a cell, that was measured to slow the reading of it.
        if (team.signature().bytes <= Line::capacity)
            os::claim_line(&line_at(step_ + 1, rank_));
        wake_members();
    } else if (is_last_) {
        all_agree = is_unanimous_;
        for (int line = 0; line < verdict_lines(); ++line) {
            Line& verdict = line_at(step_, last_cell() + line);
            verdict.call = all_agree;
            verdict.step.store(step_, std::memory_order_release);
        }
        wake_members();
    } else {
        await_cell(own_verdict(), team);
        all_agree = line_at(step_, own_verdict()).call != 0;
    }
    if (!all_agree) [[unlikely]]
        report_disagreement(team);
    // A call over messages since the last step may have left a stray in a queue, where Team::finish cannot see it.
    const bool follows_messages = static_cast<std::uint16_t>(team.tag() - (line_at(step_ - 1, rank_).call >> 16)) > 1;
    // Members that never have to wait must still serve processes outside the collective group.
    constexpr std::uint32_t steps_between_progress = 64;
    if (follows_messages || step_ % steps_between_progress == 0)
        engine::progress();
}

/// Watching the one line for a moment is quicker than rounds of progress.
inline void NodeSegment::await_cell(int cell, Team& team) const {
    constexpr int patience = 128;
    for (int round = 0; !has_arrived(cell); ++round) {
        if (round == patience || plan_.is_oversubscribed)
            return await_cell_patiently(cell, team);
        engine::relax_cpu_briefly();
    }
}

void NodeSegment::await_cell_patiently(int cell, Team& team) const {
    // A message with this operation's tag shows that its sender is in some other call, and will not come.
    const engine::UnexpectedMessage* message = nullptr;
    engine::Context& context = team.group().context();
    engine::wait_until([&] {
        return has_arrived(cell) || context.is_revoked() || (message = context.find_unexpected(nullptr, team.tag()));
    });
    if (context.is_revoked() && !has_arrived(cell)) {
        // A further step would overwrite a cell that a member who does not know yet may still be reading.
        team.group().abandoned_segment_ = std::move(team.group().segment_);
        context.require_unrevoked();
    }
    if (!message)
        return;
    const engine::Envelope& envelope = message->envelope;
    team.note_mismatch(
        ErrorClass::not_same, team.group().members().rank_of(envelope.source),
        fmt::format("{} and sent {} bytes", CallSignature::of(envelope.digest).describe(), envelope.bytes));
    team.finish();
}

/// Sleepers are woken only once the step is complete, by whoever sees that. The last to arrive always does.
void NodeSegment::wake_members() const {
    for (engine::Peer* peer : others_)
        peer->wake();
}

void NodeSegment::report_disagreement(Team& team) const {
    for (int cell = 0; cell < size_; ++cell) {
        if (agrees(cell, team))
            continue;
        const Line& line = line_at(step_, cell);
        CallSignature theirs = CallSignature::of(static_cast<std::uint16_t>(line.call));
        theirs.bytes = line.bytes;
        const bool is_in_step = (line.call ^ call_of(team)) >> 16 == 0;
        const bool is_longer =
            theirs.collective == team.signature().collective && theirs.bytes > team.signature().bytes;
        team.note_mismatch(is_longer ? ErrorClass::truncate : ErrorClass::not_same, cell,
                           theirs.describe() + (is_in_step ? "" : " after a different number of collective calls"));
    }
    team.finish();
}

} // namespace tutti::coll
