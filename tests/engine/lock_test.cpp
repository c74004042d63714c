#include "engine/progress/call.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace tutti::engine {
namespace {

/// Loses counts if two threads are ever inside together.
void count_inside(volatile long& total, int calls) {
    for (int done = 0; done < calls; ++done) {
        const Call call("a test", nullptr);
        if (done % 1000 == 0)
            const Unlocked outside;
        total = total + 1;
    }
}

TEST(Lock, KeepsThreadsApartWhileItsBiasChangesHands) {
    constexpr int calls = 100'000;
    volatile long total = 0;
    {
        const Call call("a test", nullptr);
        Call::allow_threads();
    }
    for (int generation = 0; generation < 3; ++generation) {
        const std::jthread first([&] { count_inside(total, calls); });
        const std::jthread second([&] { count_inside(total, calls); });
    }
    EXPECT_EQ(total, 6 * calls);
}

TEST(Lock, RefusesAVisitWhileACallIsInside) {
    const auto can_visit = [] {
        bool can = false;
        std::jthread([&] {
            can = Lock::try_visit();
            if (can)
                Lock::end_visit();
        }).join();
        return can;
    };
    {
        const Call call("a test", nullptr);
        EXPECT_FALSE(can_visit());
    }
    EXPECT_TRUE(can_visit());
}

} // namespace
} // namespace tutti::engine
