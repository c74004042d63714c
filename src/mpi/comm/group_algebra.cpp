#include "mpi/comm/group_algebra.hpp"

namespace tutti::mpi {
namespace {

bool holds(const ProcessSet& set, ProcessName name) {
    return set.rank_of(name) != ProcessSet::absent;
}

/// Appends to `names` the members whose ranks pass the test.
template <typename Test>
Members filter(const ProcessSet& from, Test keeps, std::vector<ProcessName> names = {}) {
    for (int rank = 0; rank < from.size(); ++rank)
        if (keeps(rank))
            names.push_back(from[rank]);
    return make_ref<ProcessSet>(std::move(names));
}

std::vector<bool> mark_distinct(std::span<const int> ranks, int size) {
    std::vector<bool> marked(size);
    for (const int rank : ranks) {
        if (rank < 0 || rank >= size)
            fail(ErrorClass::rank, "ranks holds {}, but the group has {} processes", rank, size);
        if (marked[rank])
            fail(ErrorClass::rank, "rank {} is named twice", rank);
        marked[rank] = true;
    }
    return marked;
}

} // namespace

int count_common(const ProcessSet& one, const ProcessSet& other) {
    if (one == other)
        return one.size();
    int common = 0;
    for (int rank = 0; rank < one.size(); ++rank)
        common += holds(other, one[rank]) ? 1 : 0;
    return common;
}

Likeness compare(const ProcessSet& one, const ProcessSet& other) {
    if (one == other)
        return Likeness::identical;
    return one.size() == other.size() && count_common(one, other) == one.size() ? Likeness::similar : Likeness::unequal;
}

Members select(const ProcessSet& from, std::span<const int> ranks) {
    std::vector<ProcessName> names;
    names.reserve(ranks.size());
    for (const int rank : ranks)
        names.push_back(from[rank]);
    return make_ref<ProcessSet>(std::move(names));
}

Members first_of(const Members& from, int count) {
    return count == from->size() ? from : filter(*from, [&](int rank) { return rank < count; });
}

Members include(const ProcessSet& from, std::span<const int> ranks) {
    mark_distinct(ranks, from.size());
    return select(from, ranks);
}

Members exclude(const ProcessSet& from, std::span<const int> ranks) {
    const std::vector<bool> excluded = mark_distinct(ranks, from.size());
    return filter(from, [&](int rank) { return !excluded[rank]; });
}

std::vector<int> expand_ranges(std::span<const int[3]> ranges, int size) {
    std::vector<int> ranks;
    for (const auto& [first, last, stride] : ranges) {
        const Count span = Count{last} - first;
        if (stride == 0 || span * (stride > 0 ? 1 : -1) < 0)
            fail(ErrorClass::arg, "ranges holds a stride of {}, which does not lead from {} to {}", stride, first,
                 last);
        for (Count step = 0; step <= span / stride; ++step) {
            const Count rank = first + step * stride;
            if (rank < 0 || rank >= size)
                fail(ErrorClass::rank, "ranges reaches rank {}, but the group has {} processes", rank, size);
            if (std::ssize(ranks) == size)
                fail(ErrorClass::rank, "ranges names more ranks than the group's {}, so one of them twice", size);
            ranks.push_back(static_cast<int>(rank));
        }
    }
    return ranks;
}

Members union_of(const ProcessSet& one, const ProcessSet& other) {
    return filter(
        other, [&](int rank) { return !holds(one, other[rank]); }, one.names());
}

Members intersection_of(const ProcessSet& one, const ProcessSet& other) {
    return filter(one, [&](int rank) { return holds(other, one[rank]); });
}

Members difference_of(const ProcessSet& one, const ProcessSet& other) {
    return filter(one, [&](int rank) { return !holds(other, one[rank]); });
}

} // namespace tutti::mpi
