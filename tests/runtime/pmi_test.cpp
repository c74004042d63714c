#include "base/error.hpp"
#include "runtime/pmi/exchange.hpp"
#include "runtime/pmi/pmi_message.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace tutti::runtime::foreign {
namespace {

const PmiMessage sample{"get", {{"key", "a"}, {"value", "b=c"}, {"empty", ""}}};
constexpr std::array versions{PmiVersion::one, PmiVersion::two};

std::optional<PmiMessage> read(std::string_view bytes, PmiVersion version) {
    return take_message(bytes, version);
}

TEST(Pmi, WritesWhatLaunchersRead) {
    EXPECT_EQ(encode({"get", {{"key", "a"}}}, PmiVersion::one), "cmd=get key=a\n");
    EXPECT_EQ(encode({"get", {{"key", "a;b"}}}, PmiVersion::two), "17    cmd=get;key=a;;b;");
    EXPECT_EQ(read("    18cmd=get;key=;;b;;;", PmiVersion::two).value_or(sample).text("key"), ";b;");
}

TEST(Pmi, TakesAMessageOnlyOnceItIsWhole) {
    for (const PmiVersion version : versions) {
        const std::string one = encode(sample, version);
        const std::string two = one + one;
        for (std::size_t length = 0; length < two.size(); ++length) {
            std::string_view bytes(two.data(), length);
            const bool is_whole = length >= one.size();
            EXPECT_EQ(take_message(bytes, version), is_whole ? std::optional(sample) : std::nullopt);
            EXPECT_EQ(bytes.size(), is_whole ? length - one.size() : length);
        }
    }
}

TEST(Pmi, RefusesWhatCannotBecomeAMessage) {
    for (const std::string& bytes : {std::string("\n"), std::string("key=a cmd=get\n"), std::string(70'000, 'a')})
        EXPECT_THROW(read(bytes, PmiVersion::one), Error);
    for (const char* bytes : {"      ", "-1    ", "1 2   ", "999999", "0     ", "5     cmd=a", "7     cmd=a;;"})
        EXPECT_THROW(read(bytes, PmiVersion::two), Error) << bytes;
    EXPECT_THROW(sample.text("absent"), Error);
    EXPECT_THROW(sample.number("key"), Error);
}

TEST(Pmi, TakesDamagedBytesWholeOrNotAtAll) {
    std::mt19937 random(1);
    constexpr std::string_view letters("0129 ;=\n\0x", 10);
    for (std::size_t trial = 0; trial < 2000; ++trial) {
        const PmiVersion version = versions.at(trial % 2);
        std::string damaged = encode(sample, version);
        for (int change = 0; change < 3; ++change)
            damaged[random() % damaged.size()] = letters[random() % letters.size()];
        std::string_view bytes = damaged;
        bool is_taken = false;
        try {
            is_taken = take_message(bytes, version).has_value();
        } catch (const Error& error) {
            EXPECT_TRUE(std::string_view(error.what()).ends_with("which is no PMI message"));
        }
        ASSERT_EQ(is_taken, bytes.size() < damaged.size());
    }
}

struct Notebook final : Client {
    Identity identity() const override { return {0, 1}; }
    void put(const std::string& key, const std::string& value) override { pages[key] = value; }
    std::string get(int /*rank*/, const std::string& key) override { return pages[key]; }
    void enter_fence() override {}
    bool leave_fence(os::Deadline /*deadline*/) override { return true; }
    void finish() override {}
    void abort(int /*status*/) override {}

    std::map<std::string, std::string> pages;
};

TEST(Exchange, PassesAnyBytesInShortWords) {
    for (std::string record; record.size() < 400; record += static_cast<char>(record.size())) {
        Notebook launcher;
        Exchange exchange(launcher);
        exchange.post("topic", record);
        ASSERT_EQ(exchange.read<std::string>(0, "topic"), record);
        for (const auto& [key, word] : launcher.pages)
            ASSERT_LT(word.size(), 256);
        launcher.pages.rbegin()->second.back() = 'x';
        ASSERT_THROW(exchange.read<std::string>(0, "topic"), Error);
    }
}

} // namespace
} // namespace tutti::runtime::foreign
