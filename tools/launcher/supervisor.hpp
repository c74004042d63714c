#pragma once

#include "launcher/hosted_job.hpp"
#include "registry/replica.hpp"

#include <set>

namespace tutti::launcher {

/// Starts jobs, sees their processes end, and decides what each end means for the others.
class Supervisor {
public:
    /// Told once: with nothing when every process of a spawned job has attached its parent, or with why one never will.
    using SpawnHandler = std::function<void(JobId job, const std::optional<Failure>& failure)>;

    Supervisor(EventLoop& loop, Output& output, registry::Replica& replica);

    /// Starts the job whose status is the launcher's.
    void launch(const bootstrap::JobPlan& plan);
    void adopt(JobId id, os::Descriptor arena, os::Descriptor listener);
    void spawn(const bootstrap::JobPlan& plan, JobId parent, SpawnHandler handler);

    HostedJob* find(JobId id);
    void for_each_job(const std::function<void(HostedJob&)>& visit);
    bool has_jobs() const { return !jobs_.empty(); }
    /// Lost ranks count only if no process has come to a good end.
    int exit_status() const { return exit_status_.value_or(has_survivor_ ? 0 : first_loss_status_.value_or(0)); }
    /// The sum of HostedJob::packet_balance() over the jobs that have ended.
    std::uint64_t retired_packet_balance() const { return retired_packet_balance_; }

    void reap_children();
    /// Drops the jobs whose processes have all ended. Not to be called during a turn of the loop.
    void retire_jobs();
    /// Ends every job that this launcher started.
    void interrupt(int signal);
    /// Ends a job. Only its first failure is reported.
    void fail_job(JobId id, const Failure& failure);
    /// Tells every process of this launcher that a rank is dead, and that its job goes on. A repeat does nothing.
    void note_loss(HostedJob& job, int rank);
    /// Ends every job, with one report.
    void fail_all(const Failure& failure);

    /// A process of another job has attached `held`, or has died before it let go.
    void note_hold(JobId held, ProcessName holder);
    void note_lost_holder(JobId held, ProcessName holder);
    /// A process that is not this launcher's child has ended: a singleton, or a rank behind a wrapper.
    void note_singleton_end(JobId id);
    void note_wrapped_end(ProcessName process);
    /// How many processes of other launchers are connected to these jobs, and so compete with them for CPUs.
    void set_visitors(int count);
    bool has_visitors() const { return visitors_ > 0; }

private:
    struct Entry {
        HostedJob job;
        /// Set until a spawned job has started, which is when `arrived` holds every rank.
        SpawnHandler on_spawned;
        std::set<int> arrived;
        /// A spawned job that its parent has not attached yet ends if the parent does.
        bool awaits_parent = false;
        /// Processes that died while they held this job.
        std::vector<ProcessName> lost_holders;
    };

    Entry& add(HostedJob job);
    void start(HostedJob& job);
    void handle_exit(Entry& entry, int rank, pid_t process, int status);
    /// Ends the rank's job, unless that survives losses.
    void handle_death(Entry& entry, int rank, const Failure& failure);
    void watch_for_abandoned_ranks(ProcessName absent);
    void record(const HostedJob& job, const Failure& failure);
    void stop(HostedJob& job);
    void later(std::chrono::milliseconds delay, JobId id, std::function<void(Entry&)> action);
    void update_crowding(int starting = 0);

    EventLoop& loop_;
    Output& output_;
    registry::Replica& replica_;
    int cpu_budget_ = os::cpu_budget(os::allowed_cpus());
    /// The launcher needs two descriptors a rank; the ranks get back the limit that the user had.
    std::uint64_t ranks_open_file_limit_ = os::raise_open_file_limit();
    std::map<JobId, Entry> jobs_;
    int visitors_ = 0;
    std::uint64_t retired_packet_balance_ = 0;
    std::optional<int> exit_status_;
    std::optional<int> first_loss_status_;
    bool has_survivor_ = false;
    /// The last job whose failure was reported, and its status, for the jobs that fall with it.
    std::pair<JobId, int> last_failure_;
};

} // namespace tutti::launcher
