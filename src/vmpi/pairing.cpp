#include "vmpi/pairing.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/process_name.hpp"

#include <map>
#include <set>

namespace tutti::vmpi {
namespace {

std::vector<int> deal_in_turn(std::size_t larger, std::size_t smaller) {
    std::vector<int> partners(larger);
    for (std::size_t rank = 0; rank < larger; ++rank)
        partners[rank] = static_cast<int>(rank % smaller);
    return partners;
}

/// Fisher and Yates, since std::shuffle may differ between two ranks' libraries.
std::vector<int> shuffled(std::vector<int> partners, std::uint64_t seed) {
    for (std::size_t left = partners.size(); left > 1; --left)
        std::swap(partners[left - 1], partners[mix(seed, left) % left]);
    return partners;
}

std::vector<int> deal_by_node(std::span<const int> larger, std::span<const int> smaller) {
    constexpr int unpaired = -1;
    struct Node {
        std::vector<int> ranks;
        std::size_t dealt = 0;
    };
    std::map<int, Node> nodes;
    for (int rank = 0; const int node : smaller)
        nodes[node].ranks.push_back(rank++);

    std::vector<int> partners(larger.size(), unpaired);
    std::vector<int> loads(smaller.size());
    for (std::size_t rank = 0; rank < larger.size(); ++rank) {
        if (Node& node = nodes[larger[rank]]; !node.ranks.empty()) {
            partners[rank] = node.ranks[node.dealt++ % node.ranks.size()];
            ++loads[partners[rank]];
        }
    }

    std::set<std::pair<int, int>> by_load;
    for (int rank = 0; const int load : loads)
        by_load.emplace(load, rank++);
    for (int& partner : partners) {
        if (partner == unpaired) {
            const auto [load, rank] = by_load.extract(by_load.begin()).value();
            partner = rank;
            by_load.emplace(load + 1, rank);
        }
    }
    return partners;
}

} // namespace

std::vector<int> pair_up(MapMode mode, std::span<const int> larger, std::span<const int> smaller, std::uint64_t seed) {
    switch (mode) {
    case MapMode::fixed:
        if (larger.size() != smaller.size())
            fail(ErrorClass::arg, "VMPI_MAP_FIXED needs partitions of equal size, but these have {} and {} ranks",
                 larger.size(), smaller.size());
        [[fallthrough]];
    case MapMode::round_robin:
        return deal_in_turn(larger.size(), smaller.size());
    case MapMode::random:
        return shuffled(deal_in_turn(larger.size(), smaller.size()), seed);
    case MapMode::same_node:
        return deal_by_node(larger, smaller);
    }
    fail(ErrorClass::arg, "the mode is {}, which is no VMPI_Map_mode", static_cast<int>(mode));
}

} // namespace tutti::vmpi
