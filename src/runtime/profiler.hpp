#pragma once

#include "runtime/daemon_tree/control_message.hpp"

/// A profiled job has a profiler process beside each daemon: `tutti profile` itself at the root, and one that the
/// daemon starts elsewhere. They form the same tree as the daemons, through tunnels.
namespace tutti::runtime {

/// Drawn at random for a profiled run. 0 stands for none.
using ProfilerId = std::uint64_t;

/// Holds the id, in hexadecimal. The root takes it from there, and ranks from their job's control block.
inline constexpr const char* profiler_variable = "TUTTI_PROFILER";
/// The bit of an id that asks the ranks for what only a trace needs.
inline constexpr ProfilerId tracing_bit = 1;

/// Under the prefix. A daemon runs it as `PROGRAM OPTION DAEMON THREADS CHILDREN PARENT`. Those three are the inherited
/// numbers of two listening sockets and of the tunnel to its parent.
inline constexpr const char* profiler_program = "/lib/tutti/tutti-profiler";
inline constexpr std::string_view profiler_node_option = "--serve-node";

/// Who connects to a socket of a profiler's.
enum class ProfilerClient : char {
    thread = 't',
    child = 'c',
    /// The root shuts its end for writing when all jobs are over, and keeps the tree up until the profiler closes it.
    launcher = 'l',
};

inline std::string profiler_socket_name(ProfilerId id, DaemonId daemon, ProfilerClient client) {
    return fmt::format("profiler/{:016x}/{}/{}", id, daemon, static_cast<char>(client));
}

} // namespace tutti::runtime
