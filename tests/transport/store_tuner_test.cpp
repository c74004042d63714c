#include "transport/shm/store_tuner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace tutti::transport::shm {
namespace {

/// Of so many packets, if a non-temporal store costs 1. Every seventh is interrupted.
double share_past_cache(StoreTuner& tuner, float plain_cost) {
    constexpr int packets = 20000;
    int past_cache = 0;
    for (int packet = 0; packet < packets; ++packet) {
        past_cache += tuner.bypasses_cache();
        tuner.record(packet % 7 == 0 ? 1000 : tuner.bypasses_cache() ? 1 : plain_cost);
    }
    return static_cast<double>(past_cache) / packets;
}

TEST(StoreTuner, BypassesTheCacheOnlyWhilePlainStoresAreMuchSlower) {
    StoreTuner tuner;
    EXPECT_LT(share_past_cache(tuner, 1.5), 0.01);
    EXPECT_GT(share_past_cache(tuner, 4), 0.9);
    EXPECT_LT(share_past_cache(tuner, 0.5), 0.1);
}

TEST(StoreTuner, CopiesJustTheBytesGivenInEitherWay) {
    StoreTuner tuner;
    for (int packet = 1; packet < 40; ++packet) {
        const std::vector from(StoreTuner::least_bytes + packet, std::byte(packet));
        std::vector<std::byte> to(2 * from.size());
        tuner.copy(to.data() + packet, from);
        EXPECT_TRUE(std::equal(from.begin(), from.end(), to.begin() + packet));
        EXPECT_EQ(std::ranges::count(to, std::byte(packet)), std::ssize(from));
    }
}

} // namespace
} // namespace tutti::transport::shm
