#pragma once

#include "runtime/daemon_tree/control_message.hpp"
#include "runtime/protocol.hpp"

/// A tunnel leads through a launcher's tree to a local socket on one of its daemons. So a process reaches the ports,
/// names and jobs on every host where its launcher has a daemon. For other hosts there are listeners.
namespace tutti::runtime {

struct Tunnel {
    DaemonId daemon = root_daemon;
    std::string socket_name;

    static auto wire(auto& self) { return std::tie(self.daemon, self.socket_name); }
};

/// The one byte that answers a request for a tunnel. If there is no such daemon, the connection is closed instead.
enum class TunnelState : char { open = 'y', nobody_listens = 'n' };

/// A connection to a local socket on the first daemon of the caller's launcher that has it; empty if none does.
os::Descriptor search_daemons(JobId own_job, std::string_view socket_name);
/// A connection to a job on another node of the caller's launcher, or behind a listener; empty if there is none.
os::Descriptor reach_far_job(JobId own_job, JobId job);
/// The same, but first on this node.
os::Descriptor reach_job(JobId own_job, JobId job);
/// The same, as a proxy. Throws if the job has ended.
std::unique_ptr<registry::Proxy> reach_launcher(ProcessName self, JobId job);
/// Turns a new connection to a job's socket into a tunnel; empty if it leads nowhere.
os::Descriptor dig_tunnel(os::Descriptor job_socket, const Tunnel& tunnel);

} // namespace tutti::runtime
