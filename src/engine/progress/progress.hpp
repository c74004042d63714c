#pragma once

#include "base/intrusive_list.hpp"
#include "engine/progress/call.hpp"

#include <cstdint>

// All of these act on the channels that the current call holds.
namespace tutti::engine {

/// Which threads may do a piece of work. Any that can call the program must keep to the program's own.
enum class Runner : std::uint8_t { program_thread, any_thread };

/// Work that progress runs between packets, where it is free to send and to start receives.
class DeferredTask {
public:
    virtual Runner runner() const { return Runner::any_thread; }
    /// What it touches.
    virtual ChannelSet channels() const { return every_channel; }
    /// Called once. The task is out of the list by then, so it may destroy or schedule itself.
    virtual void run() = 0;

    // These two are for schedule_when_ready.

    /// Asked on every round of progress until it holds. It must only look.
    virtual bool is_ready() { return true; }
    /// Whether whatever makes it ready rings the doorbell, so that the process may sleep meanwhile.
    virtual bool is_announced() const { return false; }

    ListLink<DeferredTask> link;

protected:
    ~DeferredTask() = default;
};

void schedule(DeferredTask& task);
/// Only for a condition that no event marks, such as a word in shared memory: each costs every round of progress.
void schedule_when_ready(DeferredTask& task);

/// One round: reads packets, sends those that lacked room, runs deferred tasks, and wakes the threads that sleep.
/// True if anything happened. A failure here belongs to no call and leaves transfers half done, so it ends the job.
bool progress() noexcept;

namespace detail {
[[gnu::cold]] void run_overdue_round();
}

/// Begins each call that communicates. Many of those can fail or complete with no progress, yet a loop of them must
/// serve its peers (MPI 5.0, section 2.9), so a long run without a round of progress gets one.
[[gnu::always_inline]] inline void count_call() {
    if (--this_thread.calls_until_round == 0) [[unlikely]]
        detail::run_overdue_round();
}

/// Whether a call that has the choice should take the way that runs progress, as one of the next few would anyway.
inline bool is_round_due() {
    constexpr int few_calls = 4;
    return this_thread.calls_until_round < few_calls;
}

/// Whether any packet is waiting to leave this process.
bool owes_packets();
/// Whether progress has nothing to do until a packet arrives.
bool is_at_rest();

} // namespace tutti::engine
