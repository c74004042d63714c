#pragma once

#include "bootstrap/job.hpp"
#include "bootstrap/protocol.hpp"
#include "launcher/rank_starter.hpp"
#include "os/process.hpp"

namespace tutti::launcher {

/// Why a job ends badly.
struct Failure {
    int status = 1;
    /// Empty if there is nothing to say.
    std::string message;
};

/// A job that this launcher serves: its memory, its socket and its processes.
class HostedJob {
public:
    /// A job whose ranks are yet to be started. Throws if one of its programs cannot run.
    HostedJob(const bootstrap::JobPlan& plan, JobId parent);
    /// The job of a process that was started alone, and is not this launcher's child.
    HostedJob(JobId id, os::Descriptor arena, os::Descriptor listener);

    JobId id() const { return id_; }
    int size() const { return share_.size(); }
    const bootstrap::NodeShare& share() const { return share_; }
    const bootstrap::Board& board() const { return share_.board(); }
    const os::Descriptor& arena() const { return share_.arena().descriptor(); }
    const os::Descriptor& listener() const { return listener_; }
    bool is_singleton() const { return board()->launcher_pid == 0; }
    bool is_failing() const { return board()->outcome == bootstrap::Outcome::failed; }

    /// Starts every rank. If it throws, some may be running.
    void start(Output& output, std::uint64_t open_file_limit);
    int running() const { return static_cast<int>(ranks_by_pid_.size()); }
    void for_each_running(const std::function<void(int rank)>& visit) const;
    /// Notes that a process has ended, and returns its rank if it was one of this job's.
    std::optional<int> take_exit(pid_t process);
    void send_signal(int signal) const;
    /// Makes the ranks that sleep in a wait look at the boards.
    void wake_ranks();
    bool has_lost(int rank) const;

    bootstrap::Phase phase(int rank) const { return share_.row(rank).phase; }
    /// Whether some rank is between init and finalize.
    bool is_inside_mpi() const;
    /// The sum of its ranks', living or not.
    std::uint64_t packet_balance() const;
    /// What is wrong with the way in which a rank ended, given its status from waitpid.
    std::optional<Failure> judge_exit(int rank, pid_t process, int status) const;
    /// For example "rank 2 on node7".
    std::string name_of(int rank) const;
    bootstrap::JobDescription describe() const;

private:
    const std::string& command_of(int rank) const;

    JobId id_ = 0;
    os::Descriptor listener_;
    bootstrap::NodeShare share_;
    RankStarter starter_;
    std::vector<os::ProcessPlan> apps_;
    std::map<pid_t, int> ranks_by_pid_;
};

} // namespace tutti::launcher
