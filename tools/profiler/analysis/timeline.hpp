#pragma once

#include "profiler/analysis/sites.hpp"
#include "profiler/analysis/time.hpp"

namespace tutti::profiler {

using TimeByCategory = std::array<Nanoseconds, category_count>;

/// One thread's time in calls and in pauses, in a fixed number of bins, which double in width whenever the run outgrows
/// them.
class Timeline {
public:
    static constexpr int bin_count = 256;

    struct Bin {
        TimeByCategory in_calls{};
        Nanoseconds paused = 0;
    };

    /// Bins that are 2^scale nanoseconds wide are the narrowest to reach this moment.
    static int scale_for(Nanoseconds end);

    void add(Category category, Nanoseconds begin, Nanoseconds end);
    void add_pause(Nanoseconds begin, Nanoseconds end);
    /// Never narrows them.
    void widen_to(int scale);
    const Bin& operator[](Count bin) const { return bins_[bin]; }

private:
    template <typename Part>
    void spread(Nanoseconds begin, Nanoseconds end, Part part_of);

    int scale_ = scale_for(0);
    std::array<Bin, bin_count> bins_{};
};

} // namespace tutti::profiler
