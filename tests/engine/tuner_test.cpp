#include "engine/progress/yield_backoff.hpp"
#include "engine/protocol/tuner.hpp"

#include <gtest/gtest.h>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;

/// The share of the turns that `quickest` gets, where the others take twice as long.
double share_of(Tuner& tuner, Method quickest, int turns) {
    int own = 0;
    for (int turn = 0; turn < turns; ++turn) {
        const bool is_own = tuner.next() == quickest;
        own += is_own ? 1 : 0;
        tuner.record(is_own ? 1 : 2);
    }
    return static_cast<double>(own) / turns;
}

TEST(Tuner, FindsTheQuickestMethodWithinTwentyMessages) {
    for (int index = 0; index < method_count; ++index) {
        Tuner tuner;
        share_of(tuner, static_cast<Method>(index), 20);
        EXPECT_GT(share_of(tuner, static_cast<Method>(index), 5000), 0.98);
    }
}

TEST(Tuner, CopiesAHugeMessageOnceBeforeAnyTrial) {
    EXPECT_EQ(Tuners(false).begin(8 * mib, false), Method::get);
    EXPECT_EQ(Tuners(false).begin(64 * kib, false), Method::short_pipeline);
    EXPECT_EQ(Tuners(true).begin(64 * kib, false), Method::get);
}

TEST(Tuner, FollowsAChange) {
    Tuner tuner;
    share_of(tuner, Method::get, 50000);
    share_of(tuner, Method::long_pipeline, 1 << 14);
    EXPECT_GT(share_of(tuner, Method::long_pipeline, 5000), 0.98);
}

TEST(Tuner, GivesAHopelessMethodOneTurn) {
    Tuner tuner;
    int gets = 0;
    for (int turn = 0; turn < 50; ++turn) {
        gets += tuner.next() == Method::get ? 1 : 0;
        tuner.record(tuner.next() == Method::get ? 3 : 1);
    }
    EXPECT_EQ(gets, 1);
}

TEST(Tuner, ChoosesBetweenOneCopyAndTwoWhereWorkCounts) {
    for (const Method quickest : {Method::short_pipeline, Method::get, Method::split}) {
        Tuner tuner(Tuner::Choice::least_work);
        const double share = share_of(tuner, quickest, 5000);
        EXPECT_TRUE(quickest == Method::split ? share == 0 : share > 0.98) << share;
    }
}

int sleeps_after_slow_yield(YieldBackoff& backoff, YieldBackoff::Time& now) {
    backoff.note_yield(now, now + 3ms);
    now += 3ms;
    int sleeps = 0;
    while (backoff.should_sleep(now))
        ++sleeps;
    return sleeps;
}

TEST(YieldBackoff, SleepsMoreEachTimeThatYieldingFailsAgain) {
    YieldBackoff backoff;
    YieldBackoff::Time now;
    EXPECT_FALSE(backoff.should_sleep(now));
    const int first = sleeps_after_slow_yield(backoff, now);
    EXPECT_GT(first, 0);
    EXPECT_GT(sleeps_after_slow_yield(backoff, now), first);
    for (int wait = 0; wait < 100; ++wait)
        EXPECT_FALSE(backoff.should_sleep(now));
    EXPECT_EQ(sleeps_after_slow_yield(backoff, now), first);
}

} // namespace
} // namespace tutti::engine
