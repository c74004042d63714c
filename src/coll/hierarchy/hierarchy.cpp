#include "coll/hierarchy/hierarchy.hpp"

#include <algorithm>
#include <unordered_map>

namespace tutti::coll {
namespace {

using runtime::Layout;

/// Each message looks up its receiver, at the cost of a walk over the blocks.
constexpr std::size_t most_blocks = 1024;

/// Whether nodes count from 0, without gaps, in the order of their first members.
bool numbers_nodes_in_order(const Layout& layout) {
    int nodes = 0;
    for (const Layout::Block& block : layout.blocks()) {
        if (block.first_node > nodes)
            return false;
        nodes = std::max(nodes, block.first_node + block.nodes);
    }
    return true;
}

} // namespace

std::optional<Hierarchy> Hierarchy::of(const Layout& layout) {
    if (!numbers_nodes_in_order(layout)) {
        std::vector<int> nodes(layout.size());
        for (int rank = 0; rank < std::ssize(nodes); ++rank)
            nodes[rank] = layout.node_of(rank);
        return of(std::move(nodes));
    }
    if (layout.node_count() == 1 || layout.node_count() == layout.size() || layout.blocks().size() > most_blocks)
        return {};
    return Hierarchy(layout);
}

std::optional<Hierarchy> Hierarchy::of(std::vector<int> node_of_each_member) {
    std::unordered_map<int, int> numbers;
    for (int& node : node_of_each_member)
        node = numbers.try_emplace(node, static_cast<int>(numbers.size())).first->second;
    return of(Layout::of(node_of_each_member));
}

Hierarchy::Hierarchy(const Layout& layout) : layout_(layout), size_(layout.size()), nodes_(layout.node_count()) {
    int last_node = 0;
    for (const Layout::Block& block : layout.blocks()) {
        is_consecutive_ &= block.first_node >= last_node && (block.rounds == 1 || block.nodes == 1);
        last_node = block.first_node + block.nodes - 1;
        // Sizes can change only where a block begins or ends.
        for (const int node : {block.first_node, (last_node + 1) % nodes_})
            is_even_ = is_even_ && size_ % nodes_ == 0 && layout.size_of(node) == size_ / nodes_;
    }
}

Circle Hierarchy::across_nodes(int rank) const {
    Circle circle;
    circle.layout_ = &layout_;
    circle.is_across_nodes_ = true;
    circle.size_ = nodes_;
    circle.place_ = layout_.node_of(rank);
    return circle;
}

Role Hierarchy::role_of(int rank, int root) const {
    Role role{.leaders = across_nodes(rank), .root = layout_.node_of(root)};
    role.leaders.node_ = role.root;
    role.leaders.slot_on_node_ = layout_.slot_of(root);
    role.node.layout_ = &layout_;
    role.node.node_ = role.leaders.place();
    role.node.size_ = layout_.size_of(role.node.node_);
    role.node.place_ = layout_.slot_of(rank);
    role.leader = role.node.node_ == role.root ? role.leaders.slot_on_node_ : 0;
    return role;
}

Circle Hierarchy::counterparts_of(int rank) const {
    Circle circle = across_nodes(rank);
    circle.slot_on_node_ = circle.slot_elsewhere_ = layout_.slot_of(rank);
    return circle;
}

} // namespace tutti::coll
