#include "engine/match/spare_blocks.hpp"

#include <gtest/gtest.h>

namespace tutti::engine {
namespace {

TEST(SpareBlocks, GivesTheLatestBlockOfTheSameSize) {
    SpareBlocks spares;
    std::vector<const std::byte*> places;
    std::vector<SpareBlocks::Block> blocks;
    const std::vector sizes{8 * kib, 8 * kib, 16 * kib};
    for (const Count bytes : sizes) {
        blocks.push_back(spares.take(bytes));
        places.push_back(blocks.back().get());
    }
    for (std::size_t i = 0; i < sizes.size(); ++i)
        spares.keep(std::move(blocks[i]), sizes[i]);
    EXPECT_EQ(std::ranges::count(places, spares.take(12 * kib).get()), 0);
    EXPECT_EQ(spares.take(8 * kib).get(), places[1]);
    EXPECT_EQ(spares.take(8 * kib).get(), places[0]);
    EXPECT_EQ(spares.take(16 * kib).get(), places[2]);
}

} // namespace
} // namespace tutti::engine
