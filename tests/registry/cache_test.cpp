#include "base/wire.hpp"
#include "registry/cache.hpp"

#include <gtest/gtest.h>

namespace tutti::registry {
namespace {

struct CacheTest : testing::Test {
    static constexpr std::uint64_t watch = 7;

    bool await(std::uint64_t client, int rank, const char* key = contact_key) {
        return cache.try_serve(client,
                               {Verb::command, 1, wire::encode(Command{{Action::await, {{1, rank}, key}, {}, watch}})});
    }
    void answer_last(Verb verb, std::string body) { cache.hear({verb, asked.back().ticket, std::move(body)}); }

    std::vector<Message> asked;
    /// What each client's watch has been sent.
    std::map<std::uint64_t, std::string> heard;
    Cache cache{[this](std::uint64_t client, const Message& message) {
                    if (message.ticket == watch)
                        heard[client] += (message.verb == Verb::event ? "" : "no: ") + message.body;
                },
                [this](const Message& message) { asked.push_back(message); }, 2};
};

TEST_F(CacheTest, AsksOnceForAllWhoWaitAndAllWhoComeLater) {
    EXPECT_TRUE(await(1, 0) && await(2, 0));
    answer_last(Verb::reply, "");
    EXPECT_TRUE(heard.empty());
    answer_last(Verb::event, "x");
    await(3, 0);
    EXPECT_EQ(asked.size(), 1U);
    EXPECT_EQ(heard, (decltype(heard){{1, "x"}, {2, "x"}, {3, "x"}}));
}

TEST_F(CacheTest, PassesOnARefusalAndDoesNotKeepIt) {
    await(1, 0);
    answer_last(Verb::refusal, "ended");
    await(2, 0);
    EXPECT_EQ(heard, (decltype(heard){{1, "no: ended"}}));
    EXPECT_EQ(asked.size(), 2U);
}

TEST_F(CacheTest, AsksAgainForWhatItHasDropped) {
    for (const int rank : {0, 1, 2, 0}) {
        await(1, rank);
        answer_last(Verb::event, "x");
    }
    cache.forget(1);
    await(1, 0);
    EXPECT_EQ(asked.size(), 5U);
}

TEST_F(CacheTest, LeavesValuesThatMayChangeAndGarbageToTheReplica) {
    EXPECT_FALSE(await(1, 0, "step"));
    EXPECT_FALSE(cache.try_serve(1, {Verb::command, 1, "garbage"}));
}

} // namespace
} // namespace tutti::registry
