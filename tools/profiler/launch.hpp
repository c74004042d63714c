#pragma once

#include "profiler/options.hpp"
#include "profiler/report/report.hpp"
#include "profiler/tree/node.hpp"
#include "runtime/profiler.hpp"

namespace tutti::profiler {

/// Blocks the signals that belong to the job, and gives a descriptor to read them from. Call it before any thread
/// starts.
os::Descriptor take_signals();

/// Under another launcher, only the first rank's process stays as the profiler.
[[noreturn]] void become_rank(const Options& options);

/// The root of the tree, and the child process that runs the job: mpiexec, or under another launcher the first rank.
class Root {
public:
    Root(const Options& options, const os::Descriptor& signals, Node::Relay trace);

    /// Of the run so far. Any thread may ask.
    Report report();
    /// Starts the job, and gives the report once it is over.
    Report run();

private:
    void start();
    /// Until the launcher says that all jobs are over, or until the child ends.
    void serve();
    bool has_child_ended();

    const Options& options_;
    const os::Descriptor& signals_;
    runtime::ProfilerId id_;
    HostClock clock_;
    os::Descriptor launcher_listener_;
    os::Descriptor launcher_;
    Node node_;
    pid_t child_ = 0;
    std::optional<int> exit_status_;
};

} // namespace tutti::profiler
