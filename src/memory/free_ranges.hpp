#pragma once

#include "base/numbers.hpp"

#include <array>
#include <atomic>
#include <optional>
#include <span>

namespace tutti::memory {

/// The ranges of a shared file that have been given back, in pages. It lies in shared memory, and is valid as zeros.
///
/// A range is one word, which a process takes out whole before it splits or joins it. So there is no lock, and one that
/// dies or is stopped holds up no other.
class FreeRanges {
public:
    struct Range {
        Count end() const { return first + pages; }

        Count first = 0;
        Count pages = 0;
    };

    /// The first page of that many, cut from the smallest range that has them.
    std::optional<Count> take(Count pages);
    /// Takes out the ranges that touch this one, and gives the union.
    Range join_neighbours(Range range);
    /// A range that finds no room, or is too far out for a word, is never used again.
    void add(Range range);

private:
    static constexpr int pages_bits = 29;

    static Range range_in(std::uint64_t word);
    std::span<std::atomic<std::uint64_t>> entries_in_use() { return std::span(entries_).first(entries_used_); }

    /// Spares a search the entries that were never used, whose pages then cost nothing.
    std::atomic<std::size_t> entries_used_;
    std::array<std::atomic<std::uint64_t>, 8000> entries_;
};

} // namespace tutti::memory
