#pragma once

#include "base/numbers.hpp"
#include "base/ref.hpp"

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

// The compiled form of a type: where its bytes lie, in the order of packing, with no regard to what they mean.
namespace tutti::datatype {

class Sequence;

inline constexpr Count unbounded = std::numeric_limits<Count>::max();

/// Adjacent bytes.
struct Run {
    Count displacement;
    Count length;
};

/// `count` turns over a body of `size` bytes of data: the first at `displacement`, and each `stride` after the last.
struct Loop {
    Count displacement = 0;
    Count count = 0;
    Count stride = 0;
    Count size = 0;
    /// Null if the body is one run.
    const Sequence* body = nullptr;

    constexpr bool is_run() const { return count == 1 && !body; }
};

/// A loop that keeps its body alive.
struct Layout {
    Loop loop;
    Ref<const Sequence> owner;
};

/// Loops that follow one another, none of them empty. If all are runs it is flat, and keeps them as runs.
class Sequence final : public RefCounted {
public:
    /// `bodies` keeps the loops' bodies alive.
    Sequence(std::vector<Loop> loops, std::vector<Ref<const Sequence>> bodies);
    ~Sequence() override;

    bool is_flat() const { return loops_.empty(); }
    std::span<const Run> runs() const { return runs_; }
    std::span<const Loop> loops() const { return loops_; }
    std::size_t entries() const { return starts_.size() - 1; }
    /// The length of every run of a flat sequence, or 0 if they differ.
    Count common_length() const { return common_length_; }
    /// How many sequences nest here, this one included.
    std::size_t depth() const { return depth_; }

    Count size() const { return starts_.back(); }
    /// The bytes of data before an entry.
    Count start_of(std::size_t entry) const { return starts_[entry]; }
    /// The entry that holds a byte of the packed form, or entries() if none does.
    std::size_t entry_at(Count offset) const;

private:
    std::vector<Run> runs_;
    std::vector<Loop> loops_;
    std::vector<Count> starts_;
    std::vector<Ref<const Sequence>> bodies_;
    Count common_length_ = 0;
    std::size_t depth_ = 1;
};

/// Joins loops into the simplest layout: adjacent runs merge, short loops unroll, and evenly spaced runs roll up.
class LayoutBuilder {
public:
    void append(Loop loop);
    Layout finish() &&;
    /// As finish(), but always a single turn.
    Layout finish_as_body() &&;

private:
    void append_run(Count displacement, Count length);
    bool is_evenly_spaced() const;

    std::vector<Loop> loops_;
    std::vector<Ref<const Sequence>> bodies_;
};

/// Copies of a loop without end, each `stride` after the last.
Layout tile(const Loop& loop, Count stride);

} // namespace tutti::datatype
