#pragma once

#include "base/intrusive_list.hpp"

#include <cstdint>

namespace tutti::engine {

class Peer;

/// Which threads may do a piece of work. Any that can call the program must keep to the program's own.
enum class Runner : std::uint8_t { program_thread, any_thread };

/// Work that progress runs between packets, where it is free to send and to start receives.
class DeferredTask {
public:
    /// Asked on every round of progress until it holds. It must only look.
    virtual bool is_ready() { return true; }
    /// Whether whatever makes it ready rings the doorbell, so that the process may sleep meanwhile.
    virtual bool is_announced() const { return false; }
    virtual Runner runner() const { return Runner::any_thread; }
    /// Called once. The deferred task is out of the list by then, so it may destroy or schedule itself.
    virtual void run() = 0;

    ListLink<DeferredTask> link;

protected:
    ~DeferredTask() = default;
};

void schedule(DeferredTask& task);

/// Does whatever can be done without waiting: reads packets, sends those that lacked room, runs deferred tasks.
/// True if anything happened. A failure here belongs to no call and leaves transfers half done, so it ends the job.
bool progress() noexcept;
/// The same for a thread of the library's own, which leaves the work that needs one of the program's.
bool progress_in_background() noexcept;

namespace detail {
inline constexpr int calls_per_round = 128;
inline constinit int calls_until_round = calls_per_round;
[[gnu::cold]] void run_overdue_round();
} // namespace detail

/// Begins each call that communicates. Many of those can fail or complete with no progress, yet a loop of them must
/// serve its peers (MPI 5.0, section 2.9), so a long run without a round of progress gets one.
[[gnu::always_inline]] inline void count_call() {
    if (--detail::calls_until_round == 0) [[unlikely]]
        detail::run_overdue_round();
}

/// Whether a call that has the choice should take the way that runs progress, as one of the next few would anyway.
inline bool is_round_due() {
    constexpr int few_calls = 4;
    return detail::calls_until_round < few_calls;
}

/// For a deferred task: reads what a peer that has ended left in its ring or on the network, and closes those.
void read_last_packets(Peer& from);

/// Whether any packet is waiting to leave this process.
bool owes_packets();
/// Whether progress has nothing to do until a packet arrives.
bool is_at_rest();

} // namespace tutti::engine
