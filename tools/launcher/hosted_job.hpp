#pragma once

#include "bootstrap/foreign/census.hpp"
#include "launcher/census.hpp"
#include "launcher/rank_starter.hpp"
#include "os/process.hpp"

namespace tutti::launcher {

/// For example "rank 2 on node7".
std::string name_rank(ProcessName process, JobId parent, std::string_view host);

/// A job as one station serves it: its memory and its socket there, and the processes of its slots, if it has any.
class HostedJob {
public:
    /// A job whose ranks are yet to be started.
    HostedJob(JobId id, os::Descriptor listener, const bootstrap::Outline& outline, int node, std::string host);
    /// The job of a process that was started alone, and is not this launcher's child.
    HostedJob(JobId id, os::Descriptor arena, os::Descriptor listener);

    JobId id() const { return id_; }
    int slots() const { return share_.size(); }
    const bootstrap::NodeShare& share() const { return share_; }
    const bootstrap::Board& board() const { return share_.board(); }
    const os::Descriptor& arena() const { return share_.arena().descriptor(); }
    const os::Descriptor& listener() const { return listener_; }
    bool is_singleton() const { return board()->launcher_pid == 0; }
    bool is_foreign() const { return is_foreign_; }
    bool is_failing() const { return board()->outcome == bootstrap::Outcome::failed; }

    /// Works out how to start each slot. Throws if one of their programs cannot run.
    void prepare(const bootstrap::JobPlan& plan);
    bool has_reader_of_input() const;
    /// Starts the slots in order. If it throws, the first ones may be running.
    void start(Output& output, std::uint64_t open_file_limit);
    /// In place of both: another launcher has started the slots.
    void adopt_foreign(const std::vector<bootstrap::foreign::Arrival>& ranks);
    int running() const { return static_cast<int>(ranks_by_pid_.size()); }
    /// Notes that a process has ended, and returns its rank if it was one of this job's.
    std::optional<int> take_exit(pid_t process);
    void send_signal(int signal) const;
    /// Makes the ranks that sleep in a wait look at the boards.
    void wake_ranks();
    /// Puts a rank of any node on the board as lost. True if the others should be woken for that.
    bool note_loss(int rank);
    void start_survey(Surveyor surveyor);

    bootstrap::Phase phase(int rank) const { return share_.row(rank).phase; }
    /// The sum of its ranks' here, living or not.
    std::uint64_t packet_balance() const;
    /// What the end of a rank's process means, given its status from waitpid.
    Exit judge_exit(int rank, pid_t process, int status) const;
    /// The end, inside MPI, of a rank whose status only its parent knows.
    Exit unfinished_end(int rank) const;
    std::string name_of(int rank) const { return name_rank({id_, rank}, board()->parent, host_); }
    Census count(const Inquiry& inquiry) const;

private:
    std::string command_of(int rank) const;
    JobCensus count_phases() const;
    std::vector<RankCensus> describe(Serial survey) const;

    JobId id_ = 0;
    os::Descriptor listener_;
    bootstrap::NodeShare share_;
    std::string host_;
    bool is_foreign_ = false;
    RankStarter starter_;
    std::vector<os::ProcessPlan> apps_;
    std::map<pid_t, int> ranks_by_pid_;
    /// The ranks whose processes ended before init, and when. One may have left a child that will claim the rank.
    std::vector<std::pair<int, os::Deadline>> early_leavers_;
    /// The latest survey of each Surveyor. A job that is younger than a survey has answered none.
    std::array<Serial, 2> surveys_{UINT64_MAX, UINT64_MAX};
};

} // namespace tutti::launcher
