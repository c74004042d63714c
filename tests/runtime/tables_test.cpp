#include "runtime/dynamic/spawn.hpp"
#include "runtime/process_table.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <random>

namespace tutti::runtime {
namespace {

ProcessTable table_on(const char* host, JobId job, int size) {
    return {{job, 0}, size, {host, false, 64}};
}

TEST(ProcessTable, UnpackingMarksTheNewAndTellsWhereEachRuns) {
    ProcessTable far = table_on("far", 1, 2);
    ProcessTable near = table_on("near", 2, 2);
    far.unpack(near.pack(near.world()));
    const auto list = near.unpack(far.pack(std::vector<ProcessName>{{1, 1}, {2, 1}, {1, 1}}));
    ASSERT_EQ(list.size(), 3U);
    EXPECT_TRUE(list[0].is_new && !list[1].is_new && !list[2].is_new);
    EXPECT_EQ(list[1].name, (ProcessName{2, 1}));
    EXPECT_EQ(near.all_known(), (std::vector<ProcessName>{{2, 0}, {2, 1}, {1, 1}}));
    EXPECT_EQ(near.find({1, 1})->host, "far");
    EXPECT_EQ(near.find({1, 1})->locality, Locality::other_node);
    EXPECT_EQ(near.find({2, 1})->locality, Locality::same_node);
    EXPECT_EQ(near.find({2, 0})->locality, Locality::self);
    EXPECT_FALSE(near.find({1, 0}) || near.find({2, 2}));
    near.forget(1);
    EXPECT_EQ(near.all_known(), near.world());
}

TEST(ProcessTable, APackedWorldDoesNotGrowWithItsSize) {
    const ProcessTable few = table_on("a", 1, 2);
    const ProcessTable many = table_on("a", 1, 10000);
    EXPECT_EQ(many.pack(many.world()).size(), few.pack(few.world()).size());
}

TEST(ProcessTable, AnotherPlatformIsRefusedWithBothHostsNamed) {
    for (const Platform& platform : {Platform{"odd", true, 64}, Platform{"odd", false, 32}}) {
        const ProcessTable odd({1, 0}, 1, platform);
        ProcessTable usual = table_on("usual", 2, 1);
        try {
            usual.unpack(odd.pack(odd.world()));
            ADD_FAILURE();
        } catch (const Error& error) {
            const std::string message = error.what();
            EXPECT_TRUE(message.find("odd is") != message.npos && message.find("usual is") != message.npos) << message;
        }
        EXPECT_EQ(usual.all_known(), usual.world());
    }
}

TEST(ProcessTable, AGarbledListThatIsRefusedAddsNothing) {
    const ProcessTable source = table_on("a", 1, 3);
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::string bytes = source.pack(source.world());
        bytes[random() % bytes.size()] = static_cast<char>(random() % 2 ? 0xff : 0);
        ProcessTable table = table_on("b", 2, 1);
        std::size_t added = 0;
        try {
            added = table.unpack(bytes).size();
        } catch (const Error&) {
        }
        ASSERT_EQ(table.all_known().size(), 1 + added);
    }
}

Program with_key(const std::string& key, const std::string& value) {
    return program_for({"program", {}, 10, {{key, value}}});
}

TEST(SpawnKeys, SoftChoosesTheLargestNumberAllowed) {
    const std::map<std::string, int> cases{{"3", 3},       {"1:100", 10}, {"1:100:4", 9}, {"2:5,7, 30", 7},
                                           {"20:1:-4", 8}, {"6:1:-1", 6}, {"0,11", 0}};
    for (const auto& [soft, count] : cases)
        EXPECT_EQ(with_key("soft", soft).count, count) << soft;
    for (const char* soft : {"", "11", "a", "1:2:0", "1:2:3:4", "5:1", "20:12:-4"})
        EXPECT_THROW(with_key("soft", soft), Error) << soft;
}

TEST(SpawnKeys, EnvAndPrefixBecomeVariables) {
    EXPECT_EQ(with_key("env", "A=1\nB=x=y z").environment, (std::vector<std::string>{"A=1", "B=x=y z"}));
    EXPECT_THROW(with_key("env", "A"), Error);
    for (const char* key : {"prefix", "ompi_prefix"})
        EXPECT_TRUE(with_key(key, "/p").environment.at(0).starts_with("PATH=/p/bin"));
}

TEST(SpawnKeys, AFileAddsKeysButOverridesNone) {
    const std::string path = testing::TempDir() + "keys" + std::to_string(::getpid());
    std::ofstream(path) << "# comment\r\n\r\nwdir = /from file\r\npath=/ignored";
    const Program program = program_for({"program", {}, 1, {{"file", path}, {"path", "/given"}}});
    std::remove(path.c_str());
    EXPECT_EQ(program.directory, "/from file");
    EXPECT_EQ(program.search_path, "/given");
    EXPECT_THROW(with_key("file", path), Error);
}

} // namespace
} // namespace tutti::runtime
