#pragma once

#include "engine/process_set.hpp"
#include "engine/progress/progress.hpp"
#include "os/descriptor.hpp"

#include <map>
#include <optional>

// Which other jobs this process is connected to (MPI 5.0, section 11.10.4). Connected jobs fail together,
// unless they survive failures.
namespace tutti::fault {

class FailureDetector;

/// What becomes of a job once no connection binds it. The latest one that was named counts.
enum class Parting : std::uint8_t { disconnect, stay_connected };

/// Keeps the jobs of some processes connected, on behalf of a communicator, a window or a file.
class JobConnection {
public:
    explicit JobConnection(const engine::ProcessSet& processes) { bind(processes.other_jobs()); }
    JobConnection(const engine::ProcessSet& some, const engine::ProcessSet& others);
    JobConnection(const JobConnection&) = delete;
    JobConnection& operator=(const JobConnection&) = delete;
    ~JobConnection() { unbind(); }

    bool binds_other_jobs() const { return !jobs_.empty(); }
    /// Ends the connection early. A second call does nothing.
    void undo(Parting parting);

private:
    void bind(std::vector<JobId> jobs);
    void unbind();

    std::vector<JobId> jobs_;
};

/// The jobs that a process is, or has been, connected to.
class ConnectedJobs final : private engine::DeferredTask {
public:
    ConnectedJobs(engine::Runtime& runtime, FailureDetector& failures) : runtime_(runtime), failures_(failures) {}

    /// Frees what is kept for disconnected jobs. What is still in use is left for a later call.
    void forget_parted() noexcept;
    /// The same at the next round of progress, for a caller that may be in the midst of reading a packet.
    void forget_parted_soon();

    /// For a process that is idle: now and then, finds the jobs that have died whole. They are lost if this process
    /// survives failures, and otherwise end its job.
    void look();

    /// Keeps messages moving until every job that is still connected has finished with MPI too, or has ended.
    void wait_until_finished();

private:
    friend class JobConnection;

    struct Relation {
        int connections = 0;
        Parting parting = Parting::stay_connected;
        std::optional<os::Deadline> found_dead;

        bool has_parted() const { return connections == 0 && parting == Parting::disconnect; }
    };

    void add(const std::vector<JobId>& jobs);
    void remove(JobId job);
    bool is_kin(JobId id) const;
    void run() override;

    engine::Runtime& runtime_;
    FailureDetector& failures_;
    std::map<JobId, Relation> relations_;
    os::Deadline next_look_;
    bool is_scheduled_ = false;
};

ConnectedJobs& connected_jobs();

} // namespace tutti::fault
