#include "os/cgroup.hpp"
#include "os/cpus.hpp"
#include "os/local_socket.hpp"
#include "os/shared_arena.hpp"
#include "os/system.hpp"

#include <gtest/gtest.h>

#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>

#include <fstream>
#include <random>
#include <set>
#include <thread>

namespace tutti::os {
namespace {

TEST(SharedArena, IsKnownByItsLabel) {
    const SharedArena arena = SharedArena::create(7);
    EXPECT_TRUE(SharedArena::is_arena(arena.descriptor().get(), 7));
    EXPECT_FALSE(SharedArena::is_arena(arena.descriptor().get(), 8));
    EXPECT_FALSE(SharedArena::is_arena(make_pipe().reader.get(), 7));
}

TEST(SharedArena, UsersShareTheFixedRangeAndNeverGetTheSameOffset) {
    SharedArena first = SharedArena::create(1);
    SharedArena second(first.descriptor().duplicate());
    first.map_fixed_range(mib).data()[mib - 1] = std::byte{5};
    EXPECT_EQ(second.map_fixed_range(mib).data()[mib - 1], std::byte{5});

    const auto take = [](SharedArena* arena, std::set<Count>* offsets) {
        for (int round = 0; round < 200; ++round) {
            const Count offset = *offsets->insert(arena->allocate(100)).first;
            arena->map(offset, 100).data()[99] = std::byte{1}; // It would fault had the other shrunk the file.
        }
    };
    std::set<Count> mine;
    std::set<Count> theirs;
    std::thread other(take, &second, &theirs);
    take(&first, &mine);
    other.join();
    mine.merge(theirs);
    EXPECT_EQ(mine.size(), 400U);
}

TEST(SharedArena, DiscardedPagesReadAsZero) {
    SharedArena arena = SharedArena::create(1);
    const Count offset = arena.allocate(10);
    const Mapping range = arena.map(offset, 10);
    range.data()[3] = std::byte{9};
    arena.discard(offset, 10);
    EXPECT_EQ(range.data()[3], std::byte{0});
}

TEST(SharedArena, RangesOfAnySizeAreUsedAgainAsZerosAndNeverOverlap) {
    SharedArena first = SharedArena::create(1);
    SharedArena second(first.descriptor().duplicate());
    constexpr int held = 8;
    constexpr Count largest = 256 * kib;
    const auto churn = [](SharedArena* arena, std::byte mark) {
        std::mt19937 random(static_cast<unsigned>(mark));
        std::array<std::pair<Count, Mapping>, held> ranges{};
        for (int round = 0; round < 2000; ++round) {
            auto& [offset, memory] = ranges[random() % held];
            for (Count at = 0; at < memory.size(); at += 16 * kib)
                ASSERT_EQ(memory.data()[at], mark);
            if (memory.data())
                arena->discard(offset, memory.size());
            const Count bytes = 1 + static_cast<Count>(random() % largest);
            offset = arena->allocate(bytes);
            memory = arena->map(offset, bytes);
            for (Count at = 0; at < bytes; at += 16 * kib)
                ASSERT_EQ(std::exchange(memory.data()[at], mark), std::byte{0});
        }
        for (const auto& [offset, memory] : ranges)
            arena->discard(offset, memory.size());
    };
    std::thread other(churn, &second, std::byte{1});
    churn(&first, std::byte{2});
    other.join();
    struct stat file {};
    ::fstat(first.descriptor().get(), &file);
    EXPECT_LT(file.st_size, largest * held * 2 * 4);
}

TEST(SharedArena, EverLargerRangesTakeThePlaceOfTheLast) {
    SharedArena arena = SharedArena::create(1);
    for (Count bytes = mib; bytes < 20 * mib; bytes += mib) {
        const Count offset = arena.allocate(bytes);
        EXPECT_EQ(offset, SharedArena::first_offset());
        arena.discard(offset, bytes);
    }
}

TEST(SharedArena, NamesTheFileSizeLimitAndRecovers) {
    SharedArena arena = SharedArena::create(1);
    rlimit before{};
    ::getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{mib, before.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &small);
    std::string message;
    try {
        arena.allocate(2 * mib);
    } catch (const Error& error) {
        message = error.what();
    }
    const Count offset = arena.allocate(kib);
    ::setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_NE(message.find("ulimit -f"), std::string::npos) << message;
    EXPECT_EQ(offset, SharedArena::first_offset());
}

TEST(LocalSocket, ANameHasOneOwnerAndGoesWithIt) {
    const std::string name = "test/" + std::to_string(random_bits());
    Descriptor listener = listen_locally(name + "/a");
    EXPECT_FALSE(listen_locally(name + "/a"));
    EXPECT_TRUE(connect_locally(name + "/a"));
    EXPECT_EQ(list_local_names(name), std::vector<std::string>{"/a"});
    listener = {};
    EXPECT_FALSE(connect_locally(name + "/a"));
}

TEST(CpuQuota, TheTightestAncestorCountsInEitherVersionOfCgroups) {
    std::string mount = testing::TempDir() + "cgroupXXXXXX";
    ASSERT_TRUE(::mkdtemp(mount.data()));
    const std::vector<std::pair<std::string, std::string>> tree{{"/a", ""},
                                                                {"/a/b", ""},
                                                                {"/cpu", ""},
                                                                {"/a/cpu.max", "250000 100000\n"},
                                                                {"/a/memory.max", "4096\n"},
                                                                {"/a/b/memory.max", "max\n"},
                                                                {"/a/b/cpu.max", "max 100000\n"},
                                                                {"/cpu/cpu.cfs_quota_us", "50000\n"},
                                                                {"/cpu/cpu.cfs_period_us", "100000\n"}};
    for (const auto& [path, text] : tree) {
        if (text.empty())
            ::mkdir((mount + path).c_str(), 0700);
        else
            std::ofstream(mount + path) << text;
    }
    EXPECT_EQ(Cgroups("0::/a/b\n", mount).cpu_quota(), 3);
    EXPECT_EQ(Cgroups("0::/\n", mount).cpu_quota(), INT_MAX);
    EXPECT_EQ(Cgroups("5:cpuset:/\n4:cpu,cpuacct:/docker/x\n", mount).cpu_quota(), 1);
    EXPECT_EQ(Cgroups("5:cpuset:/\n", mount).cpu_quota(), INT_MAX);
    EXPECT_EQ(Cgroups("0::/a/b\n", mount).memory_limit(), 4096);
    EXPECT_EQ(Cgroups("0::/\n", mount).memory_limit(), INT64_MAX);
    for (auto entry = tree.rbegin(); entry != tree.rend(); ++entry)
        std::remove((mount + entry->first).c_str());
    std::remove(mount.c_str());
}

TEST(OpenFiles, SocketsPassTheSoftLimitAndLeaveTheProgramNumbersForSelect) {
    rlimit before{};
    ::getrlimit(RLIMIT_NOFILE, &before);
    if (before.rlim_max < 4 * FD_SETSIZE)
        GTEST_SKIP() << "the hard limit is too low";
    rlimit limit{FD_SETSIZE, before.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &limit);
    const Pipe pipe = make_pipe();
    std::vector<Descriptor> held;
    const auto soft_limit_with = [&](std::size_t count) {
        while (held.size() < count)
            held.push_back(pipe.reader.duplicate());
        ::getrlimit(RLIMIT_NOFILE, &limit);
        return limit.rlim_cur;
    };
    EXPECT_EQ(soft_limit_with(400), FD_SETSIZE);
    EXPECT_EQ(soft_limit_with(1500), 2 * FD_SETSIZE);
    EXPECT_LT(make_pipe().writer.get(), FD_SETSIZE);
    ::setrlimit(RLIMIT_NOFILE, &before);
}

} // namespace
} // namespace tutti::os
