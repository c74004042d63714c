#include "base/error.hpp"
#include "runtime/stacks/stack.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace tutti::runtime {
namespace {

TEST(StackTree, SharesPrefixesAndKeepsNamesOnTheirLines) {
    Stacks stacks;
    for (int rank = 3; rank >= 0; --rank)
        merge(stacks, {{{{"main", "a.c:9"}, {rank == 2 ? "odd\n\033" : "MPI_Recv"}}, {rank}}});
    EXPECT_EQ(stacks.size(), 2U);
    EXPECT_EQ(draw_stacks(stacks), "call stacks, outermost call first\n"
                                   "  ranks 0-3:\n"
                                   "    main  a.c:9\n"
                                   "    ranks 0-1,3:\n"
                                   "      MPI_Recv\n"
                                   "    rank 2:\n"
                                   "      odd??");
}

TEST(StackTree, FitsAFewScreensAndShowsTheOutlierAmongAThousandRanks) {
    Stacks stacks;
    for (int rank = 0; rank < 1000; ++rank) {
        Stack& stack = stacks.emplace_back(Stack{{{"main"}}, {rank}});
        for (const int ways : {17, 7, 11})
            stack.frames.push_back({rank == 617 ? "culprit" : "kernel", fmt::format("a.c:{}", rank % ways)});
    }
    const std::string tree = draw_stacks(stacks);
    EXPECT_LT(std::ranges::count(tree, '\n'), 160);
    EXPECT_NE(tree.find("rank 617:\n      culprit"), std::string::npos) << tree;
}

} // namespace
} // namespace tutti::runtime
