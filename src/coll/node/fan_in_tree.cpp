#include "coll/node/fan_in_tree.hpp"

#include "coll/order.hpp"

#include <algorithm>

namespace tutti::coll {

std::vector<FanInNode> path_to_root(int size, int rank) {
    const Tree tree(size);
    std::vector<FanInNode> path;
    // In leaves, of which one may be a pair of ranks.
    int width = std::min(tree.leaves(), tree.is_pair(0) ? FanInNode::radix / 2 : FanInNode::radix);
    for (int child_width = 0, nodes_below = 0; child_width < tree.leaves();) {
        const int place = tree.leaf_of(rank) / width;
        const int first = tree.first_rank_of(place * width);
        FanInNode node{.number = nodes_below + place, .members = tree.first_rank_of((place + 1) * width) - first};
        node.children = path.empty() ? node.members : width / child_width;
        for (int child = 0; child < node.children; ++child)
            node.firsts[child] = path.empty() ? first + child : tree.first_rank_of(place * width + child * child_width);
        path.push_back(node);
        nodes_below += tree.leaves() / width;
        child_width = width;
        width = std::min(tree.leaves(), width * FanInNode::radix);
    }
    return path;
}

} // namespace tutti::coll
