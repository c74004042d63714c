#pragma once

#include "launcher/stdio/output.hpp"
#include "launcher/stdio/streams.hpp"
#include "runtime/profiler.hpp"

namespace tutti::launcher {

/// A daemon's part in a profiled run, as runtime/profiler.hpp lays down.
class ProfilerLink {
public:
    /// For the root. 0 unless the environment names a profiler that awaits its launcher.
    runtime::ProfilerId connect();
    /// For any other daemon, before a job's ranks start. Only the first call that names a profiler does anything.
    void start(runtime::ProfilerId id, const runtime::Branch& branch, Streams& streams, Output& output);

    /// All jobs are over.
    void finish() const;
    /// Whether the profiler still needs the tree.
    bool is_busy() const { return socket_ || process_ != 0; }
    void watch(EventLoop& loop);
    void note_exit(pid_t process);

private:
    os::Descriptor socket_;
    pid_t process_ = 0;
    bool has_started_ = false;
};

} // namespace tutti::launcher
