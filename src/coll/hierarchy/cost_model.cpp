#include "coll/hierarchy/cost_model.hpp"

#include "base/settings.hpp"

#include <bit>

namespace tutti::coll {
namespace {

/// Wide enough for the product of any size and any setting.
__extension__ using Wide = __int128;
using Nanoseconds = Wide;

struct Level {
    Nanoseconds latency;
    Count bytes_per_second;
    /// How many members send over one node's link at once.
    int sharers = 1;

    Nanoseconds transfer(Wide bytes) const { return bytes * sharers * 1'000'000'000 / bytes_per_second; }
    Nanoseconds message(Wide bytes) const { return latency + transfer(bytes); }
};

Level within_node() {
    return {settings().coll_node_latency, settings().coll_node_bandwidth};
}

Level network(const LinkCosts& link, int sharers = 1) {
    return {link.latency, link.bytes_per_second, sharers};
}

/// For an algorithm in which neighbouring ranks do most of the talking.
Level network_for_neighbours(const Hierarchy& nodes, const LinkCosts& link) {
    return network(link, nodes.is_consecutive() ? 1 : nodes.per_node());
}

int rounds(int size) {
    return static_cast<int>(std::bit_width<unsigned>(size - 1));
}

Nanoseconds tree_cost(const Level& level, int size, Wide bytes) {
    return rounds(size) * level.message(bytes);
}

Nanoseconds broadcast_cost(const Level& level, int size, Count bytes) {
    if (broadcast_suits_scattering(size, bytes))
        return 2 * (size * level.latency + level.transfer(bytes));
    return tree_cost(level, size, bytes);
}

/// Also that of an allgather, whose ring costs as much as a linear gather.
Nanoseconds gather_cost(const Level& level, int size, Count block_bytes) {
    const int steps = blocks_suit_tree(size, block_bytes) ? rounds(size) : size - 1;
    return steps * level.latency + level.transfer(Wide{size - 1} * block_bytes);
}

Nanoseconds allreduce_cost(const Level& level, int size, Count bytes) {
    if (bytes >= settings().coll_long_message)
        return 2 * (rounds(size) * level.latency + level.transfer(bytes));
    return tree_cost(level, size, bytes);
}

/// The last term is the copy out of the staging buffer.
Nanoseconds gather_cost_in_levels(const Hierarchy& nodes, const LinkCosts& link, Count block_bytes) {
    return gather_cost(within_node(), nodes.per_node(), block_bytes) +
           gather_cost(network(link), nodes.nodes(), nodes.per_node() * block_bytes) +
           within_node().transfer(Wide{nodes.size()} * block_bytes);
}

} // namespace

bool broadcast_suits_scattering(int size, Count bytes) {
    return size > 2 && bytes / size >= settings().coll_long_message;
}

bool blocks_suit_tree(int size, Count block_bytes) {
    return size > settings().coll_flat_ranks && block_bytes <= settings().coll_short_block;
}

bool broadcast_suits_levels(const Hierarchy& nodes, std::optional<LinkCosts> link, Count bytes) {
    return !link || broadcast_cost(network(*link), nodes.nodes(), bytes) +
                            broadcast_cost(within_node(), nodes.per_node(), bytes) <
                        broadcast_cost(network_for_neighbours(nodes, *link), nodes.size(), bytes);
}

bool gather_suits_levels(const Hierarchy& nodes, std::optional<LinkCosts> link, Count block_bytes) {
    return nodes.is_even() && (!link || gather_cost_in_levels(nodes, *link, block_bytes) <
                                            gather_cost(network(*link), nodes.size(), block_bytes));
}

bool allgather_suits_levels(const Hierarchy& nodes, std::optional<LinkCosts> link, Count block_bytes) {
    if (!link)
        return nodes.is_even();
    const bool is_ring = nodes.size() > settings().coll_flat_ranks && !blocks_suit_tree(nodes.size(), block_bytes);
    const Level flat = is_ring ? network_for_neighbours(nodes, *link) : network(*link, nodes.per_node());
    return nodes.is_even() && gather_cost_in_levels(nodes, *link, block_bytes) +
                                      broadcast_cost(within_node(), nodes.per_node(), nodes.size() * block_bytes) <
                                  gather_cost(flat, nodes.size(), block_bytes);
}

bool allreduce_suits_slices(const Hierarchy& nodes, std::optional<LinkCosts> link, Count bytes) {
    // Slices have every member connect to other nodes, which short vectors do not repay.
    if (!link || !nodes.is_even() || bytes < settings().coll_long_message)
        return false;
    const int members = nodes.per_node();
    const Count slice = bytes / members;
    const Nanoseconds by_slices = 2 * (members - 1) * within_node().message(slice) +
                                  allreduce_cost(network(*link, members), nodes.nodes(), slice);
    const Nanoseconds by_leaders = tree_cost(within_node(), members, bytes) +
                                   allreduce_cost(network(*link), nodes.nodes(), bytes) +
                                   broadcast_cost(within_node(), members, bytes);
    return by_slices < by_leaders;
}

} // namespace tutti::coll
