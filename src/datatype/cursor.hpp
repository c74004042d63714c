#pragma once

#include "datatype/datatype.hpp"

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace tutti::datatype {

/// As much of a layout as one tight loop can copy: `count` turns over `size` bytes of data, each `stride` after the
/// last.
struct Batch {
    Count displacement;
    Count count;
    Count stride;
    Count size;
    /// The runs of a turn, from its displacement. Empty if the turn is one run.
    std::span<const Run> runs;
    /// The length of each of those runs, or 0 if they differ.
    Count common_length;

    Count bytes() const { return count * size; }
};

/// A position in the packed form of any number of elements. The type must have data, and outlive the cursor.
class Cursor {
public:
    Cursor(const Datatype& type, Count offset);
    Cursor(const Cursor&) = delete;
    Cursor& operator=(const Cursor&) = delete;

    const Datatype& type() const { return type_; }

    /// Moves to a byte of the packed form, by one binary search for each level of nesting.
    void seek(Count offset);
    /// Moves on by at least one byte and at most `limit`, and says where they lie.
    Batch next(Count limit);

    /// Copies the next bytes from the elements at `base`.
    void pack(const std::byte* base, std::span<std::byte> packed);
    /// Copies the next bytes to the elements at `base`.
    void unpack(std::byte* base, std::span<const std::byte> packed);

private:
    /// A loop that has been entered. `origin` is where its current turn lies.
    struct Frame {
        const Loop* loop;
        Count origin;
        Count turns_left;
        std::size_t entry;
    };

    void enter(const Loop* loop, Count origin, Count offset);
    void enter_following();
    Batch take_turns(Count limit);
    Batch take_runs(Count limit);
    void pass_entries(std::size_t entries);

    const Datatype& type_;
    Loop root_;
    std::array<Frame, 8> shallow_;
    std::unique_ptr<Frame[]> deep_;
    Frame* bottom_;
    Frame* top_ = nullptr;
    /// The bytes of the current run that lie behind.
    Count passed_ = 0;
};

/// Calls visit(displacement, length) for each longest run among `bytes` of the packed form, from `offset` on.
template <typename Visit>
void for_each_run(const Datatype& type, Count offset, Count bytes, Visit&& visit) {
    if (bytes == 0)
        return;
    Cursor cursor(type, offset);
    Run pending{0, 0};
    const auto extend = [&](Count displacement, Count length) {
        if (pending.displacement + pending.length != displacement) {
            if (pending.length > 0)
                visit(pending.displacement, pending.length);
            pending = {displacement, 0};
        }
        pending.length += length;
    };
    while (bytes > 0) {
        const Batch batch = cursor.next(bytes);
        const Run whole{0, batch.size};
        for (Count turn = 0; turn < batch.count; ++turn)
            for (const Run& run : batch.runs.empty() ? std::span(&whole, 1) : batch.runs)
                extend(batch.displacement + turn * batch.stride + run.displacement, run.length);
        bytes -= batch.bytes();
    }
    visit(pending.displacement, pending.length);
}

/// Where a byte of the packed form lies. The type must have data.
Count displacement_of(const Datatype& type, Count offset);

} // namespace tutti::datatype
