#pragma once

#include "os/net/contact.hpp"
#include "runtime/daemon_tree/control_message.hpp"

namespace tutti::runtime {

/// All that a caller needs to find a port, and to be let in.
struct PortName {
    /// The least MPI_MAX_PORT_NAME of any ABI, less the terminator.
    static constexpr std::size_t longest = 255;

    /// Throws an error of class port unless `text` is a name, down to its checksum.
    static PortName parse(std::string_view text);
    /// Letters, digits and dashes, with as many of the listener's addresses as fit.
    std::string text() const;

    JobId job() const { return static_cast<JobId>(id >> 32); }
    std::string socket_name() const;

    /// Its high half is the job.
    std::uint64_t id = 0;
    std::uint64_t secret = 0;
    DaemonId daemon = root_daemon;
    /// Only its secrets and its addresses, loopback aside, are written.
    os::Contact listener;
};

/// Whether a local socket is that of one of the job's ports.
bool is_port_of(JobId job, std::string_view socket_name);

} // namespace tutti::runtime
