#include "base/settings.hpp"
#include "engine/protocol/cache_footprint.hpp"
#include "engine/protocol/selection.hpp"

#include <gtest/gtest.h>

namespace tutti::engine {
namespace {

constexpr transport::Capabilities by_kernel{.can_put = true, .can_get = true};
constexpr Method usual = Method::short_pipeline;

TEST(ProtocolTable, IfNeitherComputesTheMethodDecides) {
    EXPECT_EQ(choose_protocol(by_kernel, {Side::receiver, true, false, false}, Method::get), Protocol::get);
    EXPECT_EQ(choose_protocol(by_kernel, {Side::sender, true, false, false}, Method::split), Protocol::put);
    EXPECT_EQ(choose_protocol(by_kernel, {Side::receiver, false, false, false}, Method::get), Protocol::pipelined_copy);
}

TEST(ProtocolTable, OnANodeTheSideThatHasTimeCopies) {
    for (const Side turn : {Side::sender, Side::receiver}) {
        EXPECT_EQ(choose_protocol(by_kernel, {turn, true, false, false}, usual), Protocol::pipelined_copy);
        EXPECT_EQ(choose_protocol(by_kernel, {turn, true, true, false}, usual), Protocol::get);
        EXPECT_EQ(choose_protocol(by_kernel, {turn, true, false, true}, usual), Protocol::put);
    }
}

TEST(ProtocolTable, IfBothComputeTheTurnDoesNotPass) {
    EXPECT_EQ(choose_protocol(by_kernel, {Side::sender, true, true, true}, usual), Protocol::put);
    EXPECT_EQ(choose_protocol(by_kernel, {Side::receiver, true, true, true}, usual), Protocol::get);
}

TEST(ProtocolTable, AnOffloadedTransportIsUsedWhereverBothBuffersAreRegistered) {
    transport::Capabilities can{.can_put = true, .can_get = true, .is_offloaded = true};
    EXPECT_EQ(choose_protocol(can, {Side::receiver, true, false, false}, usual), Protocol::get);
    EXPECT_EQ(choose_protocol(can, {Side::receiver, false, true, true}, usual), Protocol::pipelined_copy);
    can.can_get = false;
    EXPECT_EQ(choose_protocol(can, {Side::sender, true, false, false}, usual), Protocol::put);
}

TEST(CacheFootprint, CountsABufferOnceHoweverOftenItIsFilled) {
    const Count before = std::exchange(settings().uncached_bytes, 300);
    const std::array<std::byte, 400> memory{};
    const std::span bytes(memory);
    CacheFootprint footprint;
    for (int round = 0; round < 10; ++round) {
        footprint.add(bytes.subspan(0, 100));
        footprint.add(bytes.subspan(200, 100));
    }
    EXPECT_FALSE(footprint.overflows_cache());
    footprint.add(bytes.subspan(0, 200));
    EXPECT_TRUE(footprint.overflows_cache());
    footprint.clear();
    EXPECT_FALSE(footprint.overflows_cache());
    settings().uncached_bytes = before;
}

} // namespace
} // namespace tutti::engine
