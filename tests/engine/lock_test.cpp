#include "engine/progress/call.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

namespace tutti::engine {
namespace {

/// A thread serves one lock for life, so each test has threads of its own.
void on_thread(const std::function<void()>& run) {
    std::thread(run).join();
}

struct Only {
    ChannelSet operator()() const { return only_channel(channel); }
    int channel;
};

void open_channels(Lock& lock, int count) {
    on_thread([&] {
        lock.enter(every_channel, Entry::borrow);
        const Call call("a test");
        for (int index = 1; index < count; ++index)
            lock.open_channel(index);
        Call::allow_threads();
    });
}

TEST(Lock, KeepsThreadsApartWhileBiasesChangeHandsAndCallsWiden) {
    constexpr int calls = 100'000;
    constexpr int wide_every = 1000;
    Lock lock;
    open_channels(lock, 3);
    // Counts are lost if two threads are ever inside one channel together.
    std::array<volatile long, 3> totals{};
    const auto count_on = [&](int channel) {
        for (int done = 0; done < calls; ++done) {
            const Call call(lock, "a test", nullptr, Only{channel});
            if (done % wide_every == 0) {
                const Widened everywhere;
                { const Unlocked outside; }
                totals[0] = totals[0] + 1;
            }
            totals[channel] = totals[channel] + 1;
        }
    };
    for (int generation = 0; generation < 3; ++generation)
        const std::array threads{std::jthread(count_on, 1), std::jthread(count_on, 1), std::jthread(count_on, 2)};
    EXPECT_EQ(totals[0], 9 * calls / wide_every);
    EXPECT_EQ(totals[1], 6 * calls);
    EXPECT_EQ(totals[2], 3 * calls);
}

TEST(Lock, LetsCallsOnDifferentChannelsInTogether) {
    Lock lock;
    open_channels(lock, 3);
    std::latch both_inside(2);
    const auto stay_on = [&](int channel) {
        this_thread.last_wanted = only_channel(channel);
        const Call call(lock, "a test", nullptr, Only{channel});
        both_inside.arrive_and_wait();
        EXPECT_TRUE(holds(only_channel(channel)));
        EXPECT_FALSE(holds(only_channel(3 - channel)));
    };
    const std::array threads{std::jthread(stay_on, 1), std::jthread(stay_on, 2)};
}

TEST(Lock, IsNotBorrowedWhileACallIsInsideAndKeepsItsBias) {
    Lock lock;
    const auto can_borrow = [&] {
        bool can = false;
        on_thread([&] {
            can = lock.try_borrow_all();
            Lock::leave();
        });
        return can;
    };
    on_thread([&] {
        {
            const Call call(lock, "a test", nullptr);
            EXPECT_FALSE(can_borrow());
        }
        EXPECT_TRUE(can_borrow());
        EXPECT_EQ(this_thread.bias, every_channel);
    });
}

} // namespace
} // namespace tutti::engine
