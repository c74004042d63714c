#pragma once

#include "engine/call.hpp"
#include "engine/progress.hpp"
#include "engine/roll_call.hpp"
#include "mpi/communicator.hpp"
#include "os/descriptor.hpp"

#include <algorithm>
#include <functional>

// What the calls that meet another job have in common.
namespace tutti::mpi {

/// Collective. Only the root calls `make`; every member gets what it returns, or throws what it throws.
std::string ask_root(Communicator& on, int root, const std::function<std::string()>& make);

/// The intercommunicator between `on` and the group that was introduced.
Ref<Communicator> join_introduced(Communicator& on, std::string_view introduction);

/// Returns the first result of `test(deadline)` that is true. The test sleeps on its descriptor, outside the lock, so
/// what it waits for wakes it at once. Messages move between its sleeps, which stay short while there are any.
template <typename Test>
auto wait_on_descriptor(Test test) {
    using namespace std::chrono_literals;
    for (std::chrono::milliseconds nap = 0ms;;) {
        nap = engine::progress() ? 0ms : std::clamp(2 * nap, 1ms, 8ms);
        engine::answer_from_poll();
        const engine::Unlocked outside;
        if (auto result = test(os::Clock::now() + nap))
            return result;
    }
}

} // namespace tutti::mpi
