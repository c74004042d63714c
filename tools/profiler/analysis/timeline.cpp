#include "profiler/analysis/timeline.hpp"

#include <bit>

namespace tutti::profiler {

int Timeline::scale_for(Nanoseconds end) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(end / bin_count)));
}

void Timeline::add(Category category, Nanoseconds begin, Nanoseconds end) {
    if (end >> scale_ >= bin_count)
        widen_to(scale_for(end));
    while (begin < end) {
        const Count bin = begin >> scale_;
        const Nanoseconds next = std::min(end, (bin + 1) << scale_);
        bins_[bin][static_cast<int>(category)] += next - begin;
        begin = next;
    }
}

void Timeline::widen_to(int scale) {
    for (; scale_ < scale; ++scale_) {
        for (int bin = 1; bin < bin_count; ++bin)
            for (int category = 0; category < category_count; ++category)
                bins_[bin / 2][category] += std::exchange(bins_[bin][category], 0);
    }
}

} // namespace tutti::profiler
