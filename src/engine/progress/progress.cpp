#include "engine/progress/progress.hpp"

#include "engine/progress/wait.hpp"
#include "engine/runtime.hpp"

#include <bit>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr unsigned narrow_rounds_per_look = 64;
/// A wide round holds the other threads up for some microseconds.
constexpr Clock::duration time_between_wide_rounds = 1ms;

DeferredTasks& tasks_for(const DeferredTask& task) {
    const ChannelSet inside = this_thread.inside.load(std::memory_order_relaxed);
    Runtime& runtime = current_runtime();
    const ChannelSet open = runtime.lock().open_channels();
    const ChannelSet own = open == only_channel(0) ? open : task.channels() & inside & open;
    return runtime.channel(std::countr_zero<ChannelSet>(own ? own : inside)).tasks();
}

/// MPI promises progress on all communicators, whichever of them the program's threads are using.
[[gnu::noinline]] bool run_wide_round_if_due() {
    if (Clock::now() < this_thread.next_wide_round)
        return false;
    const Widened everywhere;
    const bool moved = poll_without_yield();
    this_thread.next_wide_round = Clock::now() + (moved ? 0ms : time_between_wide_rounds);
    return moved;
}

} // namespace

void schedule(DeferredTask& task) {
    tasks_for(task).add(task);
}

void schedule_when_ready(DeferredTask& task) {
    tasks_for(task).add_polled(task);
}

[[gnu::noinline]] bool progress() noexcept {
    this_thread.calls_until_round = ThreadState::calls_per_round;
    Runtime* runtime = this_thread.lock->runtime;
    if (!runtime) [[unlikely]]
        return false;
    try {
        bool moved = false;
        runtime->for_each_held_channel([&](Channel & channel)
                                           __attribute__((always_inline)) { moved |= channel.progress(); });
        if (moved)
            runtime->sleepers().wake_if_any();
        if (!holds(every_channel) && ++this_thread.narrow_rounds % narrow_rounds_per_look == 0) [[unlikely]]
            moved |= run_wide_round_if_due();
        return moved;
    } catch (const std::exception& error) {
        runtime->job().abort(1, fmt::format("cannot go on moving messages: {}", error.what()));
    }
}

void detail::run_overdue_round() {
    this_thread.calls_until_round = ThreadState::calls_per_round;
    if (const Runtime* runtime = this_thread.lock->runtime; !runtime || !runtime->is_running())
        return;
    poll_without_yield();
    if (!holds(every_channel))
        run_wide_round_if_due();
}

bool owes_packets() {
    return current_runtime().is_any_held_channel([](const Channel& channel) { return channel.owes_packets(); });
}

bool is_at_rest() {
    return !current_runtime().is_any_held_channel([](const Channel& channel) { return !channel.is_at_rest(); });
}

} // namespace tutti::engine
