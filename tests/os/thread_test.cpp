#include "os/thread.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <optional>
#include <thread>

namespace tutti::os {
namespace {

TEST(Threads, ThoseOfALibraryAreNotThePrograms) {
    const int before = count_program_threads();
    std::latch counted(1);
    std::optional<LibraryThreads> scope(std::in_place);
    const std::jthread of_library([&] { counted.wait(); });
    scope.reset();
    const std::jthread of_program([&] { counted.wait(); });
    EXPECT_EQ(count_program_threads(), before + 1);
    counted.count_down();
}

} // namespace
} // namespace tutti::os
