#include "mpi/io/coverage.hpp"

#include "datatype/cursor.hpp"

#include <algorithm>
#include <bit>

namespace tutti::mpi::io {
namespace {

constexpr Count word_bits = 64;
constexpr std::uint64_t all_bits = ~std::uint64_t{0};

/// Calls visit(word, mask) for each word that holds some of the bits.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_word(std::uint64_t from, std::uint64_t length, Visit visit) {
    const std::uint64_t last = from + length - 1;
    std::uint64_t mask = all_bits << from % word_bits;
    for (std::uint64_t word = from / word_bits; word < last / word_bits; ++word)
        visit(word, std::exchange(mask, all_bits));
    visit(last / word_bits, mask & all_bits >> (word_bits - 1 - last % word_bits));
}

} // namespace

void Coverage::reset(Count low, Count high) {
    low_ = low;
    length_ = high - low;
    words_.assign(divide_rounding_up(length_, word_bits), 0);
}

void Coverage::add(const FileRange& region) {
    datatype::for_each_run(
        *region.type, region.skip, region.bytes,
        [this, origin = region.origin - low_](Count at, Count length) { mark(origin + at, length); });
}

inline void Coverage::mark(Count from, Count length) {
    for_each_word(from, length,
                  [words = words_.data()](std::uint64_t word, std::uint64_t mask) { words[word] |= mask; });
}

Count Coverage::find(Count from, bool is_covered) const {
    std::uint64_t mask = all_bits << from % word_bits;
    for (Count word = from / word_bits; word < std::ssize(words_); ++word, mask = all_bits)
        if (const std::uint64_t bits = (is_covered ? words_[word] : ~words_[word]) & mask)
            return std::min(length_, word * word_bits + std::countr_zero(bits));
    return length_;
}

DatatypeRef Coverage::runs() const {
    RunsBuilder builder;
    for (Count start = find(0, true); start < length_;) {
        const Count end = find(start, false);
        builder.append(start, end - start);
        start = find(end, true);
    }
    return std::move(builder).finish();
}

} // namespace tutti::mpi::io
