#pragma once

#include "coll/team.hpp"
#include "coll/workspace.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace tutti::coll {

/// The one order in which every reduction combines its operands, so that no algorithm or threshold changes a result's
/// bits: a balanced tree over a power of two of leaves, left to right. The first leaves are pairs of ranks, as many as
/// it takes to seat everyone. Six ranks give ((0 1) (2 3)) (4 5).
class Tree {
public:
    /// One rank of each pair holds its leaf: `favoured` in its own pair, and otherwise the even one.
    explicit Tree(int size, int favoured = 0)
        : leaves_(static_cast<int>(std::bit_floor<unsigned>(size))), pairs_(size - leaves_), favoured_(favoured) {}

    int leaves() const { return leaves_; }
    bool is_pair(int leaf) const { return leaf < pairs_; }
    int leaf_of(int rank) const { return rank < 2 * pairs_ ? rank / 2 : rank - pairs_; }
    int first_rank_of(int leaf) const { return leaf + std::min(leaf, pairs_); }
    int mate_of(int rank) const { return rank < 2 * pairs_ ? rank ^ 1 : nobody; }
    int holder_of(int leaf) const {
        if (!is_pair(leaf))
            return leaf + pairs_;
        return leaf == favoured_ / 2 ? favoured_ : 2 * leaf;
    }
    /// Whom the holder of a leaf meets where subtrees of `width` leaves join.
    int partner_of(int rank, int width) const { return holder_of(leaf_of(rank) ^ width); }

private:
    int leaves_;
    int pairs_;
    int favoured_;
};

/// Whom a rank deals with when the tree is evaluated towards a root: the half nearer the root takes in the other.
struct Family {
    Family(int size, int rank, int root) {
        const Tree tree(size, root);
        const int mate = tree.mate_of(rank);
        if (tree.holder_of(tree.leaf_of(rank)) != rank) {
            parent = mate;
            return;
        }
        const int place = tree.leaf_of(rank) ^ tree.leaf_of(root);
        const int reach = place == 0 ? tree.leaves() : place & -place;
        if (mate != nobody)
            children[child_count++] = mate;
        for (int width = 1; width < reach; width *= 2)
            children[child_count++] = tree.partner_of(rank, width);
        parent = place == 0 ? nobody : tree.partner_of(rank, reach);
    }

    /// In the order in which they are combined.
    std::array<int, 32> children;
    int child_count = 0;
    int parent = nobody;
};

/// Combines this process's partial result with its partner's, the lower rank's on the left.
inline void merge(const Reduction& reduction, int rank, const Buffer& own, int partner, const Buffer& theirs,
                  const Buffer& result) {
    reduction.apply(rank < partner ? own.base : theirs.base, rank < partner ? theirs.base : own.base, result.base,
                    result.count);
}

/// Evaluates the whole tree in one process. `operand(rank)` gives the base of a rank's elements.
template <typename Operand>
class TreeWalk {
public:
    TreeWalk(const Reduction& reduction, int size, Count count, Operand& operand)
        : reduction_(reduction), tree_(size), operand_(operand),
          run_(std::min(count, elements_in(reduction.device() ? gpu_run_bytes : run_bytes, reduction.type()))),
          spare_(run_, reduction, 2 * static_cast<int>(std::bit_width<unsigned>(size - 1))) {}

    /// Goes in short runs, so that partial results stay in the first-level cache.
    [[gnu::noinline]] void combine_into(const Buffer& result) {
        for (Count first = 0; first < result.count; first += run_) {
            offset_ = first * reduction_.type().extent();
            count_ = std::min(run_, result.count - first);
            subtree(0, tree_.leaves(), datatype::displace(result.base, offset_), 0);
        }
    }

private:
    static constexpr Count run_bytes = 4 * kib;
    static constexpr Count gpu_run_bytes = 4 * mib;

    const std::byte* input(int rank) const { return datatype::displace(operand_(rank), offset_); }

    /// Gives where the value lies: in `out`, unless it is one rank's. Only the last step writes `out`.
    const std::byte* subtree(int first, int width, std::byte* out, int free_spare) {
        if (width > 1) {
            const int half = width / 2;
            const std::byte* left = subtree(first, half, spare_[free_spare].base, free_spare + 1);
            const std::byte* right = subtree(first + half, half, spare_[free_spare + 1].base, free_spare + 2);
            reduction_.apply(left, right, out, count_);
        } else if (tree_.is_pair(first)) {
            reduction_.apply(input(2 * first), input(2 * first + 1), out, count_);
        } else {
            return input(tree_.holder_of(first));
        }
        return out;
    }

    const Reduction& reduction_;
    Tree tree_;
    Operand& operand_;
    Count run_;
    Workspace spare_;
    Count offset_ = 0;
    Count count_ = 0;
};

/// Reduces the operands of `size` ranks, in the tree's order. `result` may be one of them.
template <typename Operand>
void combine(const Reduction& reduction, int size, Operand operand, const Buffer& result) {
    if (size == 2)
        reduction.apply(operand(0), operand(1), result.base, result.count);
    else if (size == 1)
        datatype::copy({datatype::displace(operand(0), 0), result.count, result.type}, result);
    else
        TreeWalk<Operand>(reduction, size, result.count, operand).combine_into(result);
}

} // namespace tutti::coll
