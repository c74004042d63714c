#include "datatype/cursor.hpp"

#include <algorithm>

namespace tutti::datatype {
namespace {

/// Wraps around: the origin of the turn after a loop's last is computed, though never used.
Count after_turns(Count origin, Count turns, Count stride) {
    using Bits = std::uint64_t;
    return static_cast<Count>(static_cast<Bits>(origin) + static_cast<Bits>(turns) * static_cast<Bits>(stride));
}

} // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): frames are written as they are entered
Cursor::Cursor(const Datatype& type, Count offset) : type_(type), root_(type.tiling().loop), bottom_(shallow_.data()) {
    if (type.is_one_run(unbounded))
        root_.size = unbounded;
    if (root_.body && root_.body->depth() >= shallow_.size()) {
        deep_ = std::make_unique<Frame[]>(root_.body->depth() + 1);
        bottom_ = deep_.get();
    }
    seek(offset);
}

void Cursor::seek(Count offset) {
    top_ = bottom_;
    enter(&root_, 0, offset);
}

/// Fills the frames from the top one down to the run that holds byte `offset` of `loop`.
void Cursor::enter(const Loop* loop, Count origin, Count offset) {
    while (true) {
        const Count turn = offset < loop->size ? 0 : offset / loop->size;
        offset -= turn * loop->size;
        origin = after_turns(origin + loop->displacement, turn, loop->stride);
        *top_ = {loop, origin, loop->count - turn, 0};
        const Sequence* body = loop->body;
        if (body && offset > 0) {
            top_->entry = body->entry_at(offset);
            offset -= body->start_of(top_->entry);
        }
        if (!body || body->is_flat())
            break;
        loop = &body->loops()[top_->entry];
        ++top_;
    }
    passed_ = offset;
}

/// Leaves the loops that have ended. The root never ends.
void Cursor::enter_following() {
    while (top_->turns_left == 0) {
        --top_;
        pass_entries(1);
    }
    const Frame& parent = *top_++;
    enter(&parent.loop->body->loops()[parent.entry], parent.origin, 0);
}

void Cursor::pass_entries(std::size_t entries) {
    Frame& frame = *top_;
    frame.entry += entries;
    if (frame.loop->body && frame.entry < frame.loop->body->entries())
        return;
    frame.entry = 0;
    frame.origin = after_turns(frame.origin, 1, frame.loop->stride);
    --frame.turns_left;
}

Batch Cursor::next(Count limit) {
    if (top_->turns_left == 0)
        enter_following();
    const Loop& loop = *top_->loop;
    if (passed_ == 0 && top_->entry == 0 && loop.size <= limit)
        return take_turns(limit);
    const Run run = loop.body ? loop.body->runs()[top_->entry] : Run{0, loop.size};
    if (passed_ == 0 && loop.body && run.length <= limit)
        return take_runs(limit);

    const Batch piece{top_->origin + run.displacement + passed_, 1, 0, std::min(limit, run.length - passed_)};
    passed_ += piece.size;
    if (passed_ == run.length) {
        passed_ = 0;
        pass_entries(1);
    }
    return piece;
}

Batch Cursor::take_turns(Count limit) {
    Frame& frame = *top_;
    const Loop& loop = *frame.loop;
    const bool all_fit = top_ != bottom_ && frame.turns_left * loop.size <= limit;
    Batch batch{frame.origin, all_fit ? frame.turns_left : limit / loop.size, loop.stride, loop.size};
    if (loop.body) {
        batch.runs = loop.body->runs();
        batch.common_length = loop.body->common_length();
    }
    frame.origin = after_turns(frame.origin, batch.count, loop.stride);
    frame.turns_left -= batch.count;
    return batch;
}

/// The whole runs that fit, of the rest of this turn.
Batch Cursor::take_runs(Count limit) {
    const Sequence& body = *top_->loop->body;
    const std::size_t first = top_->entry;
    const Count start = body.start_of(first);
    const std::size_t end = body.size() - start <= limit ? body.entries() : body.entry_at(start + limit);
    const std::span<const Run> runs = body.runs().subspan(first, end - first);
    const Batch batch{top_->origin, 1, 0, body.start_of(end) - start, runs, body.common_length()};
    pass_entries(runs.size());
    return batch;
}

Count displacement_of(const Datatype& type, Count offset) {
    const Batch batch = Cursor(type, offset).next(1);
    return batch.displacement + (batch.runs.empty() ? 0 : batch.runs.front().displacement);
}

} // namespace tutti::datatype
