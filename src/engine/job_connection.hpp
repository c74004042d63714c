#pragma once

#include "engine/process_set.hpp"

// Which other jobs this process is connected to (MPI 5.0, section 11.10.4). Connected jobs fail together,
// unless they survive failures.
namespace tutti::engine {

/// What becomes of a job once no connection binds it. The latest one that was named counts.
enum class Parting : std::uint8_t { disconnect, stay_connected };

/// Keeps the jobs of some processes connected, on behalf of a communicator, a window or a file.
class JobConnection {
public:
    explicit JobConnection(const ProcessSet& processes) { bind(processes.other_jobs()); }
    JobConnection(const ProcessSet& some, const ProcessSet& others);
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

/// Frees what is kept for disconnected jobs. What is still in use is left for a later call.
void forget_parted_jobs() noexcept;
/// The same at the next round of progress, for a caller that may be in the midst of reading a packet.
void forget_parted_jobs_soon();

/// For a process that is idle: now and then, finds the connected jobs that have died whole. They are lost if this
/// process survives failures, and otherwise end its job.
void look_at_connected_jobs();

/// Keeps messages moving until every job that is still connected has finished with MPI too, or has ended.
void wait_for_connected_jobs();

} // namespace tutti::engine
