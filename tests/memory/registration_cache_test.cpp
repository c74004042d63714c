#include "memory/registration_cache.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tutti::memory {
namespace {

class Registrations : public testing::Test {
protected:
    static constexpr std::uintptr_t page = 64 * kib;
    static constexpr std::uintptr_t pages = 1024;

    void SetUp() override {
        if (!os::UnmapMonitor::start())
            GTEST_SKIP() << "there is no userfaultfd";
    }
    void TearDown() override { munmap(memory_, pages * page); }

    AddressRange range(int first, int end) const {
        const auto start = reinterpret_cast<std::uintptr_t>(memory_);
        return {start + first * page, start + end * page};
    }
    void discard(int first) const { madvise(reinterpret_cast<void*>(range(first, first).start), page, MADV_DONTNEED); }
    std::weak_ptr<void> add(int first, int end) {
        EXPECT_TRUE(cache_.admits(range(first, end)));
        auto entry = std::make_shared<int>();
        cache_.insert(range(first, end), entry);
        return entry;
    }
    bool has(int first, int end) { return cache_.find(range(first, end)) != nullptr; }

    void* memory_ = mmap(nullptr, pages* page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    RegistrationCache cache_{12 * page};
};

TEST_F(Registrations, AnEntryServesOnlyWhatItCovers) {
    add(2, 6);
    add(4, 9);
    EXPECT_TRUE(has(3, 6) && has(5, 9));
    EXPECT_FALSE(has(1, 3) || has(3, 7) || has(8, 10));
}

TEST_F(Registrations, ALargerEntryReplacesThoseWithinIt) {
    const std::weak_ptr inner = add(3, 4);
    add(2, 8);
    EXPECT_TRUE(inner.expired());
    EXPECT_TRUE(has(3, 7));
}

TEST_F(Registrations, AChangeDropsTheEntriesThatItTouches) {
    const std::array entries{add(0, 2), add(2, 5), add(4, 6), add(6, 7)};
    discard(4);
    cache_.drop_unmapped();
    EXPECT_TRUE(entries[1].expired() && entries[2].expired());
    EXPECT_TRUE(has(0, 2) && has(6, 7));
}

TEST_F(Registrations, NoChangeIsMissedAmongVeryMany) {
    add(1000, 1001);
    for (int first = 0; first <= 1000; ++first)
        discard(first);
    EXPECT_FALSE(has(1000, 1001));
}

TEST_F(Registrations, TheLeastRecentlyUsedMakesRoom) {
    add(0, 5);
    add(5, 10);
    EXPECT_TRUE(has(0, 5));
    add(10, 15);
    EXPECT_FALSE(has(5, 10));
    EXPECT_TRUE(has(0, 5) && has(10, 15));
    EXPECT_FALSE(cache_.admits(range(0, 13)));
}

TEST_F(Registrations, AForkDropsAll) {
    add(0, 1);
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, nullptr, 0);
    EXPECT_FALSE(has(0, 1));
}

TEST_F(Registrations, SharedMemoryIsNotKept) {
    ASSERT_EQ(mmap(memory_, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0), memory_);
    EXPECT_FALSE(cache_.admits(range(0, 2)));
}

} // namespace
} // namespace tutti::memory
