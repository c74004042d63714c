#include "os/cpu/cgroup.hpp"
#include "os/cpu/cpus.hpp"
#include "os/net/local_socket.hpp"
#include "os/system.hpp"

#include <gtest/gtest.h>

#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>

#include <fstream>

namespace tutti::os {
namespace {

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
