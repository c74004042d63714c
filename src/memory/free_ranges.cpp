#include "memory/free_ranges.hpp"

#include <algorithm>

namespace tutti::memory {

FreeRanges::Range FreeRanges::range_in(std::uint64_t word) {
    return {static_cast<Count>(word >> pages_bits), static_cast<Count>(word % (std::uint64_t{1} << pages_bits))};
}

std::optional<Count> FreeRanges::take(Count pages) {
    for (;;) {
        std::atomic<std::uint64_t>* best = nullptr;
        std::uint64_t best_word = 0;
        for (std::atomic<std::uint64_t>& entry : entries_in_use()) {
            const std::uint64_t word = entry;
            if (range_in(word).pages >= pages && (!best || range_in(word).pages < range_in(best_word).pages)) {
                best = &entry;
                best_word = word;
            }
        }
        if (!best)
            return {};
        if (const Range found = range_in(best_word); best->compare_exchange_strong(best_word, 0)) {
            add({found.first + pages, found.pages - pages});
            return found.first;
        }
    }
}

FreeRanges::Range FreeRanges::join_neighbours(Range range) {
    for (std::atomic<std::uint64_t>& entry : entries_in_use()) {
        std::uint64_t word = entry;
        const Range other = range_in(word);
        const bool touches = word != 0 && (other.end() == range.first || range.end() == other.first);
        if (touches && entry.compare_exchange_strong(word, 0))
            range = {std::min(range.first, other.first), range.pages + other.pages};
    }
    return range;
}

void FreeRanges::add(Range range) {
    if (range.pages == 0 || range.pages >> pages_bits != 0 || range.first >> (64 - pages_bits) != 0)
        return;
    const std::uint64_t word = static_cast<std::uint64_t>(range.first) << pages_bits | range.pages;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
        if (std::uint64_t empty = 0; entries_[index] != 0 || !entries_[index].compare_exchange_strong(empty, word))
            continue;
        for (std::size_t used = entries_used_;
             used <= index && !entries_used_.compare_exchange_weak(used, index + 1);) {
        }
        return;
    }
}

} // namespace tutti::memory
