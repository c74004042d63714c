#include "memory/shared_arena.hpp"

#include <gtest/gtest.h>

#include <sys/resource.h>
#include <sys/stat.h>

#include <random>
#include <set>
#include <thread>

namespace tutti::memory {
namespace {

TEST(SharedArena, IsKnownByItsLabel) {
    const SharedArena arena = SharedArena::create(7);
    EXPECT_TRUE(SharedArena::is_arena(arena.descriptor().get(), 7));
    EXPECT_FALSE(SharedArena::is_arena(arena.descriptor().get(), 8));
    EXPECT_FALSE(SharedArena::is_arena(os::make_pipe().reader.get(), 7));
}

TEST(SharedArena, UsersShareTheFixedRangeAndNeverGetTheSameOffset) {
    SharedArena first = SharedArena::create(1);
    SharedArena second(first.descriptor().duplicate());
    first.map_fixed_range(mib).data()[mib - 1] = std::byte{5};
    EXPECT_EQ(second.map_fixed_range(mib).data()[mib - 1], std::byte{5});

    const auto take = [](SharedArena* arena, std::set<Count>* offsets) {
        for (int round = 0; round < 200; ++round) {
            const Count offset = *offsets->insert(arena->allocate(100)).first;
            arena->map(offset, 100).data()[99] = std::byte{1}; // It would fault had the other shrunk the file.
        }
    };
    std::set<Count> mine;
    std::set<Count> theirs;
    std::thread other(take, &second, &theirs);
    take(&first, &mine);
    other.join();
    mine.merge(theirs);
    EXPECT_EQ(mine.size(), 400U);
}

TEST(SharedArena, DiscardedPagesReadAsZero) {
    SharedArena arena = SharedArena::create(1);
    const Count offset = arena.allocate(10);
    const Mapping range = arena.map(offset, 10);
    range.data()[3] = std::byte{9};
    arena.discard(offset, 10);
    EXPECT_EQ(range.data()[3], std::byte{0});
}

TEST(SharedArena, RangesOfAnySizeAreUsedAgainAsZerosAndNeverOverlap) {
    SharedArena first = SharedArena::create(1);
    SharedArena second(first.descriptor().duplicate());
    constexpr int held = 8;
    constexpr Count largest = 256 * kib;
    const auto churn = [](SharedArena* arena, std::byte mark) {
        std::mt19937 random(static_cast<unsigned>(mark));
        std::array<std::pair<Count, Mapping>, held> ranges{};
        for (int round = 0; round < 2000; ++round) {
            auto& [offset, memory] = ranges[random() % held];
            for (Count at = 0; at < memory.size(); at += 16 * kib)
                ASSERT_EQ(memory.data()[at], mark);
            if (memory.data())
                arena->discard(offset, memory.size());
            const Count bytes = 1 + static_cast<Count>(random() % largest);
            offset = arena->allocate(bytes);
            memory = arena->map(offset, bytes);
            for (Count at = 0; at < bytes; at += 16 * kib)
                ASSERT_EQ(std::exchange(memory.data()[at], mark), std::byte{0});
        }
        for (const auto& [offset, memory] : ranges)
            arena->discard(offset, memory.size());
    };
    std::thread other(churn, &second, std::byte{1});
    churn(&first, std::byte{2});
    other.join();
    struct stat file {};
    ::fstat(first.descriptor().get(), &file);
    EXPECT_LT(file.st_size, largest * held * 2 * 4);
}

TEST(SharedArena, EverLargerRangesTakeThePlaceOfTheLast) {
    SharedArena arena = SharedArena::create(1);
    for (Count bytes = mib; bytes < 20 * mib; bytes += mib) {
        const Count offset = arena.allocate(bytes);
        EXPECT_EQ(offset, SharedArena::first_offset());
        arena.discard(offset, bytes);
    }
}

TEST(SharedArena, NamesTheFileSizeLimitAndRecovers) {
    SharedArena arena = SharedArena::create(1);
    rlimit before{};
    ::getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{mib, before.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &small);
    std::string message;
    try {
        arena.allocate(2 * mib);
    } catch (const Error& error) {
        message = error.what();
    }
    const Count offset = arena.allocate(kib);
    ::setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_NE(message.find("ulimit -f"), std::string::npos) << message;
    EXPECT_EQ(offset, SharedArena::first_offset());
}

} // namespace
} // namespace tutti::memory
