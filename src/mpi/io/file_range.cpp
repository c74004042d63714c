#include "mpi/io/file_range.hpp"

#include "datatype/cursor.hpp"

#include <algorithm>

namespace tutti::mpi::io {
namespace {

using datatype::Batch;
using datatype::Run;

template <typename Visit>
void for_each_batch(const FileRange& region, Visit visit) {
    if (region.bytes == 0)
        return;
    datatype::Cursor cursor(*region.type, region.skip);
    for (Count left = region.bytes; left > 0;) {
        const Batch batch = cursor.next(left);
        left -= batch.bytes();
        visit(batch);
    }
}

/// Finds the shape of runs as they go by.
class Survey {
public:
    void add(Count origin, const Batch& batch) {
        const Count start = origin + batch.displacement;
        add_turn(start, batch);
        if (batch.count == 1)
            return;
        // Every later turn stands to the one before it as the second does to the first.
        const Count runs_before = runs_;
        add_turn(start + batch.stride, batch);
        const Count rest = batch.count - 2;
        runs_ += rest * (runs_ - runs_before);
        last_.displacement += rest * batch.stride;
        for (const Run& run : runs_of(batch))
            include(start + (batch.count - 1) * batch.stride + run.displacement, run.length);
    }

    Shape shape(Count bytes) const { return bytes == 0 ? Shape{} : Shape{hull_.low, hull_.high, bytes, runs_, order_}; }

private:
    std::span<const Run> runs_of(const Batch& batch) {
        whole_ = {0, batch.size};
        return batch.runs.empty() ? std::span<const Run>(&whole_, 1) : batch.runs;
    }

    void add_turn(Count start, const Batch& batch) {
        for (const Run& run : runs_of(batch)) {
            const Count from = start + run.displacement;
            const Count last_end = last_.displacement + last_.length;
            if (runs_ > 0 && from < last_end)
                order_ = std::max(order_, from < last_.displacement ? RunOrder::unordered : RunOrder::overlapping);
            if (runs_ == 0 || from != last_end)
                ++runs_;
            last_ = {from, run.length};
            include(from, run.length);
        }
    }

    void include(Count from, Count length) { hull_ = {std::min(hull_.low, from), std::max(hull_.high, from + length)}; }

    datatype::Range hull_;
    Run last_{};
    Run whole_{};
    Count runs_ = 0;
    RunOrder order_ = RunOrder::ascending;
};

void append_runs(RunsBuilder& to, Count origin, std::span<const Run> runs) {
    for (const Run& run : runs)
        to.append(origin + run.displacement, run.length);
}

void append_turns(RunsBuilder& to, const Batch& batch) {
    datatype::LayoutBuilder runs;
    datatype::Range turn;
    const Count first = batch.runs.front().displacement;
    for (const Run& run : batch.runs) {
        runs.append({run.displacement - first, 1, 0, run.length});
        turn.include({run.displacement - first, run.displacement - first + run.length});
    }
    const datatype::Layout body = std::move(runs).finish_as_body();
    to.append({batch.displacement + first, batch.count, batch.stride, batch.size, body.loop.body}, turn);
}

} // namespace

Count FileRange::position(Count byte) const {
    return origin + datatype::displacement_of(*type, skip + byte);
}

FileRange FileRange::before(Count limit) const {
    if (bytes == 0 || position() >= limit)
        return first(0);
    // Each byte lies at least one position after the last, which bounds the search.
    Count inside = 0;
    Count outside = std::min(bytes, limit - position());
    if (position(outside - 1) < limit)
        return first(outside);
    while (outside - inside > 1) {
        const Count middle = inside + (outside - inside) / 2;
        (position(middle) < limit ? inside : outside) = middle;
    }
    return first(outside);
}

Shape FileRange::shape() const {
    Survey survey;
    for_each_batch(*this, [&](const Batch& batch) { survey.add(origin, batch); });
    return survey.shape(bytes);
}

DatatypeRef FileRange::slice() const {
    RunsBuilder builder;
    for_each_batch(*this, [&](const Batch& batch) {
        if (batch.runs.empty())
            builder.append({batch.displacement, batch.count, batch.stride, batch.size}, {0, batch.size});
        else if (batch.count == 1)
            append_runs(builder, batch.displacement, batch.runs);
        else
            append_turns(builder, batch);
    });
    return std::move(builder).finish();
}

void RunsBuilder::append(const datatype::Loop& loop, datatype::Range turn) {
    layout_.append(loop);
    bounds_.data.include(turn.repeated(loop.displacement, loop.count, loop.stride));
    size_ += loop.count * loop.size;
}

DatatypeRef RunsBuilder::finish() && {
    return make_ref<Datatype>(std::move(layout_).finish(), datatype::Signature{size_}, bounds_);
}

Part::Part(const Buffer& whole, Count skip, Count bytes) {
    if (whole.is_contiguous()) {
        buffer_ = datatype::raw_bytes(datatype::displace(whole.data(), skip), bytes);
    } else {
        type_ = FileRange{whole.type, 0, skip, bytes}.slice();
        buffer_ = {whole.base, 1, whole.type->is_on_gpu() ? &type_->on_gpu() : type_.get()};
    }
}

Part::Part(std::byte* window, Count start, const FileRange& region)
    : type_(region.slice()), buffer_{datatype::displace(window, region.origin - start), 1, type_.get()} {}

} // namespace tutti::mpi::io
