#pragma once

#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "os/descriptor.hpp"

#include <algorithm>

namespace tutti::engine {

/// Returns the first result of `test(deadline)` that is true. The test sleeps on its descriptor, outside the lock, so
/// what it waits for wakes it at once. Messages move between its sleeps, which stay short while there are any.
template <typename Test>
auto wait_on_descriptor(Test test) {
    using namespace std::chrono_literals;
    for (std::chrono::milliseconds nap = 0ms;;) {
        nap = poll_without_yield() ? 0ms : std::clamp(2 * nap, 1ms, 8ms);
        const Unlocked outside;
        if (auto result = test(os::Clock::now() + nap))
            return result;
    }
}

} // namespace tutti::engine
