#include "base/pointer_map.hpp"
#include "engine/match/tag_queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <map>
#include <random>

namespace tutti::engine {
namespace {

/// Either the entries or the searches have wildcards, as in a queue of receives or of messages.
void compare_with_one_list(unsigned seed, bool entries_have_wildcards) {
    std::mt19937 random(seed);
    const auto draw_tag = [&](bool may_be_any) {
        return may_be_any && random() % 50 == 0 ? any_tag : static_cast<int>(random() % 90);
    };
    TagQueue queue;
    std::list<TagEntry> model;
    for (std::uint64_t step = 0; step < 4000; ++step) {
        const bool is_growing = step / 500 % 2 == 0;
        if (random() % 10 < (is_growing ? 7U : 1U)) {
            queue.push(model.emplace_back(TagEntry{draw_tag(entries_have_wildcards), step}));
            continue;
        }
        const int tag = draw_tag(!entries_have_wildcards);
        const auto expected = std::find_if(model.begin(), model.end(), [&](const TagEntry& entry) {
            return entry.tag == tag || entry.tag == any_tag || tag == any_tag;
        });
        ASSERT_EQ(queue.find(tag), expected == model.end() ? nullptr : &*expected) << "seed " << seed;
        if (const auto leaving = expected == model.end() ? model.begin() : expected; leaving != model.end()) {
            queue.erase(*leaving);
            model.erase(leaving);
        }
        ASSERT_EQ(queue.empty(), model.empty());
    }
}

TEST(TagQueue, FindsWhatAWalkOfOneListFinds) {
    for (unsigned seed = 0; seed < 20; ++seed)
        compare_with_one_list(seed, seed % 2 == 0);
}

TEST(PointerMap, HoldsWhatAnOrderedMapHolds) {
    std::mt19937 random(1);
    PointerMap<int> map;
    std::map<std::uint64_t, int> model;
    for (int step = 0; step < 20000; ++step) {
        const std::uint64_t key = random() % 300;
        const auto held = model.find(key);
        ASSERT_EQ(map.find(key), held == model.end() ? nullptr : &held->second);
        if (held == model.end()) {
            map.insert(key, &model[key]);
        } else {
            map.erase(key);
            model.erase(held);
        }
        ASSERT_EQ(map.size(), model.size());
    }
}

} // namespace
} // namespace tutti::engine
