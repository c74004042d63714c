#pragma once

#include "engine/runtime.hpp"

namespace tutti::fault {

/// Going on without processes that have died, under `mpiexec --with-ft ulfm`.
///
/// A launcher notes each process that has ended in its job's control block, so no living one is ever suspected.
/// Progress reads what such a process had sent, and then declares it lost. This is scheduled only in a process that
/// survives failures, so the others pay nothing.
class FailureDetector final : private engine::DeferredTask {
public:
    explicit FailureDetector(engine::Runtime& runtime) : runtime_(runtime) {}

    /// Has a job's failures noticed from now on, if this process survives any. False if the whole job is gone.
    bool watch(JobId job);
    /// Precedes the detaching of a job.
    void stop_watching(JobId job);
    /// For a job whose control block may not tell: it has failed, or its launcher is dead.
    void lose_job(JobId job);
    /// Watches the job of a process that holds up the inbox, since that may be a stranger so far.
    void watch_inbox_writers();

private:
    struct Watched {
        JobId job;
        const runtime::JobControlBlock* control_block;
        std::size_t seen = 0;
    };

    bool is_announced() const override { return true; }
    bool is_ready() override;
    void run() override;

    transport::shm::Reader& inbox() const { return runtime_.main_channel().shm().inbox(); }
    const runtime::NodeShare* attach(JobId job) const;
    void note(ProcessName dead);
    bool is_inbox_held_by_the_dead() const;
    bool has_read_last_packets() const { return !undeclared_.empty() && inbox().has_passed(last_packets_end_); }
    void declare_lost();

    engine::Runtime& runtime_;
    /// This process's own job comes first, and stays.
    std::vector<Watched> watched_;
    std::set<ProcessName> dead_;
    std::vector<ProcessName> undeclared_;
    /// The slot of the inbox before which all of their packets lie.
    std::uint32_t last_packets_end_ = 0;
};

} // namespace tutti::fault
