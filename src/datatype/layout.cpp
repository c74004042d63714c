#include "datatype/layout.hpp"

#include "datatype/flat_release.hpp"

#include <algorithm>

namespace tutti::datatype {
namespace {

/// A loop of at most this many runs is cheaper to list than to enter.
constexpr Count unrolled_runs = 8;

bool is_short(const Loop& loop) {
    if (!loop.body)
        return loop.count <= unrolled_runs;
    return loop.body->is_flat() && loop.count <= unrolled_runs / static_cast<Count>(loop.body->entries());
}

} // namespace

Sequence::Sequence(std::vector<Loop> loops, std::vector<Ref<const Sequence>> bodies) : bodies_(std::move(bodies)) {
    starts_.reserve(loops.size() + 1);
    starts_.push_back(0);
    for (const Loop& loop : loops) {
        starts_.push_back(checked_add(size(), checked_multiply(loop.count, loop.size)));
        if (loop.body)
            depth_ = std::max(depth_, loop.body->depth() + 1);
    }
    if (!std::all_of(loops.begin(), loops.end(), [](const Loop& loop) { return loop.is_run(); })) {
        loops_ = std::move(loops);
        return;
    }
    runs_.reserve(loops.size());
    common_length_ = loops.front().size;
    for (const Loop& loop : loops) {
        runs_.push_back({loop.displacement, loop.size});
        if (loop.size != common_length_)
            common_length_ = 0;
    }
}

Sequence::~Sequence() {
    for (Ref<const Sequence>& body : bodies_)
        reset_flat(body);
}

std::size_t Sequence::entry_at(Count offset) const {
    return std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin() - 1;
}

void LayoutBuilder::append(Loop loop) {
    if (loop.count == 0 || loop.size == 0)
        return;
    if (!loop.body && loop.stride == loop.size) {
        append_run(loop.displacement, loop.count * loop.size);
    } else if (is_short(loop)) {
        const Run whole{0, loop.size};
        for (Count turn = 0; turn < loop.count; ++turn)
            for (const Run& run : loop.body ? loop.body->runs() : std::span(&whole, 1))
                append_run(loop.displacement + turn * loop.stride + run.displacement, run.length);
    } else {
        loops_.push_back(loop);
        if (loop.body && (bodies_.empty() || bodies_.back().get() != loop.body))
            bodies_.emplace_back(loop.body);
    }
}

void LayoutBuilder::append_run(Count displacement, Count length) {
    if (!loops_.empty() && loops_.back().is_run() && loops_.back().displacement + loops_.back().size == displacement)
        loops_.back().size += length;
    else
        loops_.push_back({displacement, 1, 0, length});
}

bool LayoutBuilder::is_evenly_spaced() const {
    const Loop& first = loops_.front();
    const Count spacing = loops_[1].displacement - first.displacement;
    const auto breaks_pattern = [&](const Loop& before, const Loop& loop) {
        return loop.count != 1 || loop.body != first.body || loop.size != first.size ||
               loop.displacement - before.displacement != spacing;
    };
    return first.count == 1 && std::adjacent_find(loops_.begin(), loops_.end(), breaks_pattern) == loops_.end();
}

Layout LayoutBuilder::finish() && {
    if (loops_.empty())
        return {};
    Loop first = loops_.front();
    if (loops_.size() > 1) {
        if (!is_evenly_spaced())
            return std::move(*this).finish_as_body();
        first.count = static_cast<Count>(loops_.size());
        first.stride = loops_[1].displacement - first.displacement;
    }
    return {first, first.body};
}

Layout LayoutBuilder::finish_as_body() && {
    // Displacements in a body count from its first byte, so that they stay within the type's true extent.
    const Count origin = loops_.front().displacement;
    for (Loop& loop : loops_)
        loop.displacement -= origin;
    const Ref<const Sequence> body = make_ref<Sequence>(std::move(loops_), std::move(bodies_));
    return {{origin, 1, 0, body->size(), body.get()}, body};
}

Layout tile(const Loop& loop, Count stride) {
    Layout tiling{loop, loop.body};
    Count period = 0;
    if (loop.count <= 1) {
        tiling.loop.stride = stride;
    } else if (__builtin_mul_overflow(loop.count, loop.stride, &period) || period != stride) {
        LayoutBuilder builder;
        builder.append(loop);
        tiling = std::move(builder).finish_as_body();
        tiling.loop.stride = stride;
    }
    tiling.loop.count = unbounded;
    return tiling;
}

} // namespace tutti::datatype
