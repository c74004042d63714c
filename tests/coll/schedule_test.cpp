#include "coll/algorithms/binomial.hpp"
#include "coll/hierarchy/cost_model.hpp"
#include "coll/node/fan_in_tree.hpp"
#include "coll/order.hpp"

#include <gtest/gtest.h>

#include <random>

namespace tutti::coll {
namespace {

using runtime::Layout;

Hierarchy by_blocks(int nodes, int per_node) {
    return Hierarchy::of(Layout({{0, nodes, per_node, 1}})).value();
}

Hierarchy by_turns(int nodes, int per_node) {
    return Hierarchy::of(Layout({{0, nodes, 1, per_node}})).value();
}

int log2_of(int number) {
    return static_cast<int>(std::bit_width<unsigned>(number - 1));
}

/// Plays the schedules of the real algorithms. Each rank starts with one operand, and messages carry how many they
/// cover, so a rank that is missed or counted twice shows.
class Simulation {
public:
    struct Rank {
        int operands = 1;
        int round = 0;
        int messages = 0;
    };

    explicit Simulation(const Hierarchy& nodes) : nodes_(nodes), ranks(nodes.size()) {}

    void reduce(const Circle& circle, int root, int place) {
        const Family family(circle.size(), place, root);
        for (int child = 0; child < family.child_count; ++child) {
            reduce(circle, root, family.children[child]);
            ASSERT_EQ(Family(circle.size(), family.children[child], root).parent, place);
            ranks[circle[place]].operands += deliver(circle[family.children[child]], circle[place]);
        }
    }

    void broadcast(const Circle& circle, int root, int place) {
        const Binomial tree(circle.size(), place, root);
        for (int distance = tree.farthest_child(); distance > 0; distance /= 2) {
            const int child = (place + distance) % circle.size();
            ASSERT_EQ(Binomial(circle.size(), child, root).parent(), place);
            ranks[circle[child]].operands = deliver(circle[place], circle[child]);
            broadcast(circle, root, child);
        }
    }

    void allreduce(const Circle& circle) {
        const Tree tree(circle.size());
        for (int leaf = 0; tree.is_pair(leaf); ++leaf)
            ranks[circle[2 * leaf]].operands += deliver(circle[tree.mate_of(2 * leaf)], circle[2 * leaf]);
        for (int distance = 1; distance < tree.leaves(); distance *= 2)
            for (int leaf = 0; leaf < tree.leaves(); ++leaf)
                if (const int own = tree.holder_of(leaf); own < tree.partner_of(own, distance))
                    exchange(circle[own], circle[tree.partner_of(own, distance)]);
        for (int leaf = 0; tree.is_pair(leaf); ++leaf)
            ranks[circle[tree.mate_of(2 * leaf)]].operands = deliver(circle[2 * leaf], circle[tree.mate_of(2 * leaf)]);
    }

    /// Calls visit(role) for each node's leader, as each rank works its role out for itself.
    void on_each_node(int root, auto visit) {
        for (int rank = 0; rank < nodes_.size(); ++rank)
            if (const Role role = nodes_.role_of(rank, root); role.leads())
                visit(role);
    }

    int most(int Rank::*figure) const { return std::ranges::max(ranks, {}, figure).*figure; }
    bool have_all_operands() const {
        return std::ranges::all_of(ranks, [&](const Rank& rank) { return rank.operands == nodes_.size(); });
    }

private:
    int deliver(int from, int to) {
        ranks[from].round = ranks[to].round = std::max(ranks[from].round, ranks[to].round) + 1;
        ++ranks[from].messages;
        ++ranks[to].messages;
        network_messages += nodes_.layout().node_of(from) != nodes_.layout().node_of(to);
        return ranks[from].operands;
    }

    void exchange(int one, int other) {
        ranks[one].operands = ranks[other].operands += deliver(one, other);
        ++ranks[one].messages;
        ++ranks[other].messages;
        ++network_messages;
    }

    const Hierarchy& nodes_;

public:
    std::vector<Rank> ranks;
    int network_messages = 0;
};

TEST(Levels, AnAllreduceOf100000RanksOn1000NodesTakesLogarithmicRoundsAndMessages) {
    const Hierarchy nodes = by_blocks(1000, 100);
    Simulation simulation(nodes);
    simulation.on_each_node(0, [&](const Role& role) { simulation.reduce(role.node, role.leader, role.leader); });
    simulation.allreduce(nodes.role_of(0).leaders);
    simulation.on_each_node(0, [&](const Role& role) { simulation.broadcast(role.node, role.leader, role.leader); });
    EXPECT_TRUE(simulation.have_all_operands());
    EXPECT_LE(simulation.most(&Simulation::Rank::round), 2 * log2_of(100) + log2_of(1000) + 1);
    EXPECT_LE(simulation.most(&Simulation::Rank::messages), 2 * log2_of(100'000));
    EXPECT_LE(simulation.network_messages, 1000 * log2_of(1000));
    EXPECT_EQ(nodes.layout().blocks().size(), 1);
}

TEST(Levels, AReduceAndABroadcastCrossToEachNodeOnceWhateverTheRootAndLayout) {
    for (const Hierarchy& nodes :
         {by_turns(1000, 100), Hierarchy::of(std::vector{7, 7, 3, 9, 3, 7, 7, 9, 1}).value()}) {
        const int root = nodes.size() / 2 + 3;
        const Role top = nodes.role_of(root, root);
        Simulation simulation(nodes);
        simulation.on_each_node(root,
                                [&](const Role& role) { simulation.reduce(role.node, role.leader, role.leader); });
        simulation.reduce(top.leaders, top.root, top.root);
        EXPECT_EQ(simulation.ranks[root].operands, nodes.size());
        simulation.broadcast(top.leaders, top.root, top.root);
        simulation.on_each_node(root,
                                [&](const Role& role) { simulation.broadcast(role.node, role.leader, role.leader); });
        EXPECT_TRUE(simulation.have_all_operands());
        EXPECT_EQ(simulation.network_messages, 2 * (nodes.nodes() - 1));
        EXPECT_LE(simulation.most(&Simulation::Rank::round), 2 * log2_of(nodes.size()));
        EXPECT_LE(simulation.most(&Simulation::Rank::messages), 2 * log2_of(nodes.size()));
    }
}

TEST(Hierarchy, KnowsWhetherNodesAreConsecutiveAndEven) {
    const auto traits = [](std::vector<int> members) {
        const Hierarchy nodes = Hierarchy::of(std::move(members)).value();
        return std::pair(nodes.is_consecutive(), nodes.is_even());
    };
    EXPECT_EQ(traits({5, 5, 2, 2}), std::pair(true, true));
    EXPECT_EQ(traits({0, 0, 1, 2, 2, 2}), std::pair(true, false));
    EXPECT_EQ(traits({0, 1, 1, 0}), std::pair(false, true));
    EXPECT_EQ(traits({0, 1, 0, 1, 0}), std::pair(false, false));
    EXPECT_FALSE(Hierarchy::of(std::vector{3, 3, 3}));
    EXPECT_FALSE(Hierarchy::of(std::vector{0, 2, 1}));
    EXPECT_EQ(Hierarchy::of(Layout({{4, 2, 3, 1}})).value().nodes(), 2);
}

TEST(CostModel, ChoosesLevelsWhileLatencyRules) {
    const Hierarchy nodes = by_blocks(16, 32);
    const LinkCosts link{10'000, 2048 * mib};
    EXPECT_TRUE(broadcast_suits_levels(nodes, link, 8));
    EXPECT_FALSE(broadcast_suits_levels(nodes, link, 1024 * mib));
    EXPECT_TRUE(broadcast_suits_levels(by_turns(16, 32), link, 1024 * mib));
    EXPECT_TRUE(gather_suits_levels(nodes, link, 8));
    EXPECT_FALSE(gather_suits_levels(nodes, link, mib));
    EXPECT_TRUE(allgather_suits_levels(nodes, link, 8));
    EXPECT_FALSE(allgather_suits_levels(nodes, link, mib));
    EXPECT_FALSE(allreduce_suits_slices(nodes, link, 8));
    EXPECT_TRUE(allreduce_suits_slices(nodes, link, 16 * mib));
}

TEST(CostModel, FollowsTheLink) {
    const Hierarchy nodes = by_blocks(16, 32);
    EXPECT_TRUE(gather_suits_levels(nodes, LinkCosts{30'000, 1024 * mib}, 32 * kib));
    EXPECT_FALSE(gather_suits_levels(nodes, LinkCosts{1000, 24 * 1024 * mib}, 32 * kib));
}

/// The expression by which a reduction combines these operands.
std::string in_order(const std::vector<std::string>& operands) {
    const Tree tree(static_cast<int>(operands.size()));
    std::vector<std::string> level;
    for (int leaf = 0; leaf < tree.leaves(); ++leaf) {
        const int first = tree.first_rank_of(leaf);
        level.push_back(tree.is_pair(leaf) ? fmt::format("({} {})", operands[first], operands[first + 1])
                                           : operands[first]);
    }
    for (std::size_t width = level.size(); width > 1; width /= 2)
        for (std::size_t place = 0; place < width / 2; ++place)
            level[place] = fmt::format("({} {})", level[2 * place], level[2 * place + 1]);
    return level[0];
}

TEST(FanInTree, CombinesInTheOneOrderWhoeverComesLast) {
    std::mt19937 random(1);
    for (int size = 2; size <= 1100; size += size < 140 ? 1 : 31) {
        std::vector<std::string> cells;
        std::vector<int> arrivals;
        for (int rank = 0; rank < size; ++rank) {
            cells.push_back(std::to_string(rank));
            arrivals.push_back(rank);
        }
        const std::string expected = in_order(cells);
        std::ranges::shuffle(arrivals, random);
        std::vector<int> counters(size);
        for (const int rank : arrivals) {
            const std::vector<FanInNode> path = path_to_root(size, rank);
            ASSERT_LE(path.size(), 4);
            int carried = 1;
            for (const FanInNode& node : path) {
                carried = counters.at(node.number) += carried;
                if (carried < node.members)
                    break;
                std::vector<std::string> children(node.children);
                for (int child = 0; child < node.children; ++child)
                    children[child] = cells[node.firsts.at(child)];
                cells[node.firsts[0]] = in_order(children);
            }
        }
        ASSERT_EQ(cells[0], expected) << size;
    }
}

} // namespace
} // namespace tutti::coll
