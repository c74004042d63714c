#include "base/copy_bytes.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tutti {
namespace {

TEST(MoveBytes, AgreesWithMemmoveAtEveryDistanceNearAPage) {
    constexpr std::ptrdiff_t page = 4096;
    std::vector<std::byte> original(12 * page);
    std::mt19937 random(1);
    for (std::byte& byte : original)
        byte = static_cast<std::byte>(random());
    for (const std::size_t size : {0, 2048, 2049, 4096, 10001})
        for (const std::ptrdiff_t pages : {-3, -1, 0, 1, 3})
            for (const std::ptrdiff_t offset : {-1, 0, 1, 16, 31, 32}) {
                std::vector<std::byte> moved = original;
                std::vector<std::byte> expected = original;
                const std::ptrdiff_t from = 4 * page;
                const std::ptrdiff_t to = from + pages * page + offset;
                move_bytes(&moved[to], &moved[from], size);
                std::memmove(&expected[to], &expected[from], size);
                ASSERT_TRUE(moved == expected) << size << " bytes moved by " << to - from;
            }
}

TEST(MoveBytes, AvoidsTheStringMoveFromARingToABlockFromMalloc) {
    alignas(4096) static std::byte pages[4 * 4096];
    EXPECT_TRUE(string_move_stalls(&pages[2 * 4096 + 16], pages, 8192));
    EXPECT_FALSE(string_move_stalls(pages, &pages[2 * 4096 + 16], 8192));
}

} // namespace
} // namespace tutti
