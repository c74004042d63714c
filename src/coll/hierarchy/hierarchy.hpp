#pragma once

#include "runtime/layout.hpp"

#include <optional>

namespace tutti::coll {

/// Some of a collective group's members, numbered from 0, among which an algorithm runs as if there were no others.
class Circle {
public:
    int size() const { return size_; }
    bool is_across_nodes() const { return is_across_nodes_; }
    /// The number of the member that it was made for.
    int place() const { return place_; }
    /// A member's rank in the collective group.
    int operator[](int place) const {
        if (!is_across_nodes_)
            return layout_->rank_at(node_, place);
        return layout_->rank_at(place, place == node_ ? slot_on_node_ : slot_elsewhere_);
    }

private:
    friend class Hierarchy;

    const runtime::Layout* layout_ = nullptr;
    bool is_across_nodes_ = false;
    int size_ = 0;
    int place_ = 0;
    int node_ = 0;
    int slot_on_node_ = 0;
    int slot_elsewhere_ = 0;
};

/// One member's part in an operation of two levels. A node's leader is its first member, or else the root.
struct Role {
    Circle node;
    /// The leader's place in `node`.
    int leader = 0;
    Circle leaders;
    /// The root's place in `leaders`.
    int root = 0;

    bool leads() const { return node.place() == leader; }
};

/// How a collective group's members lie over nodes. It is the same in each, and for a regular layout its size and the
/// cost of its functions do not depend on their number.
class Hierarchy {
public:
    /// Nothing if two levels would be no better than one: there is one node, one member on each, or no regularity.
    static std::optional<Hierarchy> of(const runtime::Layout& layout);
    /// Nodes may have any numbers.
    static std::optional<Hierarchy> of(std::vector<int> node_of_each_member);

    const runtime::Layout& layout() const { return layout_; }
    int size() const { return size_; }
    int nodes() const { return nodes_; }
    /// The mean, rounded up.
    int per_node() const { return (size_ + nodes_ - 1) / nodes_; }
    /// Whether the nodes take turns in the order of the ranks, once each.
    bool is_consecutive() const { return is_consecutive_; }
    /// Whether all nodes have as many members.
    bool is_even() const { return is_even_; }

    Role role_of(int rank, int root = 0) const;
    /// The members that have the same place on their nodes as `rank`. It must be even.
    Circle counterparts_of(int rank) const;

private:
    explicit Hierarchy(const runtime::Layout& layout);
    Circle across_nodes(int rank) const;

    runtime::Layout layout_;
    int size_;
    int nodes_;
    bool is_consecutive_ = true;
    bool is_even_ = true;
};

} // namespace tutti::coll
