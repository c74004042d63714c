#include "profiler/analysis/timeline.hpp"

#include <bit>

namespace tutti::profiler {

int Timeline::scale_for(Nanoseconds end) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(end / bin_count)));
}

template <typename Part>
void Timeline::spread(Nanoseconds begin, Nanoseconds end, Part part_of) {
    if (end >> scale_ >= bin_count)
        widen_to(scale_for(end));
    while (begin < end) {
        const Count bin = begin >> scale_;
        const Nanoseconds next = std::min(end, (bin + 1) << scale_);
        part_of(bins_[bin]) += next - begin;
        begin = next;
    }
}

void Timeline::add(Category category, Nanoseconds begin, Nanoseconds end) {
    spread(begin, end, [&](Bin& bin) -> Nanoseconds& { return bin.in_calls[static_cast<int>(category)]; });
}

void Timeline::add_pause(Nanoseconds begin, Nanoseconds end) {
    spread(begin, end, [](Bin& bin) -> Nanoseconds& { return bin.paused; });
}

void Timeline::widen_to(int scale) {
    const int steps = std::min<int>(scale - scale_, std::bit_width(unsigned{bin_count}));
    for (int bin = 1; steps > 0 && bin < bin_count; ++bin) {
        const Bin old = std::exchange(bins_[bin], {});
        Bin& wide = bins_[bin >> steps];
        wide.paused += old.paused;
        for (int category = 0; category < category_count; ++category)
            wide.in_calls[category] += old.in_calls[category];
    }
    scale_ = std::max(scale_, scale);
}

} // namespace tutti::profiler
