#pragma once

#include "mpi/comm/group.hpp"

#include <span>

// New sets of processes from old ones, in O(n log n) at worst. A result that is a stride is stored as one.
namespace tutti::mpi {

using engine::ProcessSet;

enum class Likeness : std::uint8_t { identical, similar, unequal };

Likeness compare(const ProcessSet& one, const ProcessSet& other);

/// The members with these ranks, in this order. The ranks are not checked.
Members select(const ProcessSet& from, std::span<const int> ranks);
Members first_of(const Members& from, int count);
/// These two throw if a rank is out of range or repeated.
Members include(const ProcessSet& from, std::span<const int> ranks);
Members exclude(const ProcessSet& from, std::span<const int> ranks);
/// The ranks that (first, last, stride) triplets stand for, in a set of `size` processes.
std::vector<int> expand_ranges(std::span<const int[3]> ranges, int size);

/// Each keeps the order of `one`; a union then appends the rest of `other`.
Members union_of(const ProcessSet& one, const ProcessSet& other);
Members intersection_of(const ProcessSet& one, const ProcessSet& other);
Members difference_of(const ProcessSet& one, const ProcessSet& other);

/// How many members of `one` are in `other`.
int count_common(const ProcessSet& one, const ProcessSet& other);

} // namespace tutti::mpi
