#include "runtime/layout.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace tutti::runtime {
namespace {

void expect_same_as_list(const std::vector<int>& nodes) {
    const Layout layout = Layout::of(nodes);
    ASSERT_TRUE(layout.is_sound(1 << 20));
    ASSERT_EQ(layout.size(), std::ssize(nodes));
    std::map<int, int> taken;
    for (int rank = 0; const int node : nodes) {
        const int slot = taken[node]++;
        ASSERT_EQ(layout.node_of(rank), node);
        ASSERT_EQ(layout.slot_of(rank), slot);
        ASSERT_EQ(layout.rank_at(node, slot), rank++);
    }
    for (const auto& [node, ranks] : taken)
        EXPECT_EQ(layout.size_of(node), ranks);
}

TEST(Layout, AnswersAsAListOfNodesWould) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<int> nodes(1 + random() % 30);
        for (int& node : nodes)
            node = static_cast<int>(random() % 3);
        expect_same_as_list(nodes);
    }
}

TEST(Layout, TakesLittleRoomWhenRanksAreDealtRegularly) {
    for (const int ranks_per_turn : {1, 7, 100}) {
        std::vector<int> nodes(10'003);
        for (int rank = 0; int& node : nodes)
            node = rank++ / ranks_per_turn % 100;
        expect_same_as_list(nodes);
        EXPECT_LE(Layout::of(nodes).blocks().size(), 3);
    }
}

TEST(Layout, RefusesBlocksThatMakeNoSense) {
    EXPECT_FALSE(Layout().is_sound(100));
    EXPECT_FALSE(Layout({Layout::Block{.first_node = -1}}).is_sound(100));
    EXPECT_FALSE(Layout({Layout::Block{.nodes = 0}}).is_sound(100));
    EXPECT_FALSE(Layout({Layout::Block{.nodes = 10, .ranks_per_node = 10, .rounds = 2}}).is_sound(100));
}

} // namespace
} // namespace tutti::runtime
