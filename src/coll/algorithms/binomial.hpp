#pragma once

#include "coll/team.hpp"

#include <algorithm>
#include <bit>

namespace tutti::coll {

/// A process's place in a binomial tree. Its subtree is itself and the ranks just ahead of it, round the ring; its
/// children lie 1, 2, 4 and so on ahead.
class Binomial {
public:
    Binomial(int size, int rank, int root) {
        const int place = rank - root + (rank < root ? size : 0);
        const int reach = place & -place;
        parent_ = place == 0 ? nobody : rank - reach + (rank < reach ? size : 0);
        size_ = place == 0 ? size : std::min(reach, size - place);
    }
    Binomial(const Team& team, int root) : Binomial(team.size(), team.rank(), root) {}

    int parent() const { return parent_; }
    /// The processes in the subtree.
    int size() const { return size_; }
    /// Its distance, or 0 at a leaf.
    int farthest_child() const { return static_cast<int>(std::bit_floor<unsigned>(size_ - 1)); }
    int size_of_child(int distance) const { return std::min(distance, size_ - distance); }

private:
    int parent_;
    int size_;
};

} // namespace tutti::coll
