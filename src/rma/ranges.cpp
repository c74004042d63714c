#include "rma/ranges.hpp"

#include "datatype/cursor.hpp"

namespace tutti::rma {

void Ranges::add(Count start, Count bytes) {
    if (bytes == 0) {
        empty_.insert(start);
        return;
    }
    const Count end = checked_add(start, bytes);
    if (auto before = ends_by_start_.lower_bound(end); before != ends_by_start_.begin() && (--before)->second > start)
        fail(ErrorClass::rma_attach, "the {} bytes at {:#x} overlap the {} that are attached at {:#x}", bytes, start,
             before->second - before->first, before->first);
    ends_by_start_.emplace(start, end);
}

void Ranges::remove(Count start) {
    if (const auto found = empty_.find(start); found != empty_.end())
        empty_.erase(found);
    else if (ends_by_start_.erase(start) == 0)
        fail(ErrorClass::rma_attach, "no memory is attached at {:#x}", start);
}

bool Ranges::cover(const Place& place) const {
    const datatype::Range reach = place.type->reach(place.count);
    Count start = 0;
    Count end = 0;
    if (__builtin_add_overflow(place.offset, reach.low, &start) ||
        __builtin_add_overflow(place.offset, reach.high, &end))
        return false;
    if (cover(start, end))
        return true;
    // A type of addresses may leap from one range to another.
    // The steps double, so that a refusal costs little more than the part that was covered.
    bool is_covered = true;
    for (Count done = 0, step = 0; is_covered && done < place.bytes(); done += step) {
        step = std::min(place.bytes() - done, done + kib);
        for_each_run(*place.type, done, step, [&](Count displacement, Count length) {
            is_covered = is_covered && cover(place.offset + displacement, place.offset + displacement + length);
        });
    }
    return is_covered;
}

bool Ranges::cover(Count start, Count end) const {
    auto range = ends_by_start_.upper_bound(start);
    if (range == ends_by_start_.begin())
        return false;
    for (--range; range != ends_by_start_.end() && range->first <= start; ++range) {
        start = range->second;
        if (start >= end)
            return true;
    }
    return false;
}

} // namespace tutti::rma
