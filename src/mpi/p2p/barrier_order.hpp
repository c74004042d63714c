#pragma once

#include "engine/match/context.hpp"
#include "engine/progress/activity.hpp"

#include <chrono>

// Keeps the rounds of a sparse exchange apart.
//
// In each round a program probes for messages until a nonblocking barrier ends, and many use one tag for all rounds.
// MPI lets a probe show a message of the next round before a test has reported the barrier, but other libraries seldom
// do. So a sender tells its receiver which barrier it has seen end, and a probe does not yet show a message that was
// sent after one whose end this process has still to see.
namespace tutti::mpi {

class BarrierOrder;

/// A nonblocking collective that no member leaves before all have entered, from its start until it is reported.
class PendingBarrier {
public:
    PendingBarrier(BarrierOrder& order, engine::BarrierId id, const engine::Activity& operation);
    PendingBarrier(const PendingBarrier&) = delete;
    PendingBarrier& operator=(const PendingBarrier&) = delete;
    ~PendingBarrier();

    /// The same in every member, from the operation's tag and the number of its earlier starts.
    static engine::BarrierId id_of(int tag, std::uint64_t starts);

    ListLink<PendingBarrier> link;

private:
    friend class BarrierOrder;

    /// For a program that wants the message before it looks at the barrier, which MPI allows.
    bool is_being_ignored();

    BarrierOrder& order_;
    engine::BarrierId id_;
    const engine::Activity& operation_;
    int probes_since_end_ = 0;
    std::chrono::steady_clock::time_point first_probe_;
};

/// A communicator's part.
class BarrierOrder {
public:
    /// The program has seen the barrier end.
    void pass(const PendingBarrier& barrier) { passed_ = barrier.id_; }

    bool has_told(const engine::MatchQueues& receiver) const { return receiver.barrier_told == passed_; }
    /// Precedes a send.
    void tell(engine::MatchQueues& receiver) const;

    /// Whether a nonblocking probe must keep the message back. Null stands for no message.
    bool hides(const engine::UnexpectedMessage* unexpected);
    bool has_been_probed() const { return has_been_probed_; }

private:
    friend class PendingBarrier;
    using Barriers = IntrusiveList<PendingBarrier, &PendingBarrier::link>;

    engine::BarrierId passed_ = 0;
    bool has_been_probed_ = false;
    Barriers pending_;
};

} // namespace tutti::mpi
