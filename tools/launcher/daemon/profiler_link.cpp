#include "launcher/daemon/profiler_link.hpp"

#include "base/text.hpp"
#include "os/net/local_socket.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

#include <sys/socket.h>

#include <cstdlib>

namespace tutti::launcher {

using runtime::profiler_socket_name;
using runtime::ProfilerClient;
using runtime::ProfilerId;

ProfilerId ProfilerLink::connect() {
    const char* text = std::getenv(runtime::profiler_variable);
    const ProfilerId id = parse_integer<ProfilerId>(text ? text : "", 16).value_or(0);
    if (id != 0)
        socket_ = os::connect_locally(profiler_socket_name(id, root_daemon, ProfilerClient::launcher));
    return socket_ ? id : 0;
}

void ProfilerLink::start(ProfilerId id, const runtime::Branch& branch, Streams& streams, Output& output) try {
    if (id == 0 || std::exchange(has_started_, true))
        return;
    const DaemonId self = branch.self();
    const DaemonId parent = branch.shape().parent_of(self);
    // With the sockets there before the profiler, nobody has to wait for it.
    const os::Descriptor threads = os::listen_locally(profiler_socket_name(id, self, ProfilerClient::thread));
    const os::Descriptor children = os::listen_locally(profiler_socket_name(id, self, ProfilerClient::child));
    auto [own, theirs] = os::socket_pair();
    const std::string program = os::install_prefix() + runtime::profiler_program;
    os::ProcessPlan plan{.executable = program,
                         .arguments = {program, std::string(runtime::profiler_node_option), std::to_string(self)},
                         .environment = os::current_environment(),
                         .inherited = {threads.get(), children.get(), theirs.get()},
                         .dies_with_parent = true,
                         .has_own_session = true};
    for (const int descriptor : plan.inherited)
        plan.arguments.push_back(std::to_string(descriptor));
    process_ = os::start_process(plan);
    streams.dig_tunnel(std::move(own), parent, profiler_socket_name(id, parent, ProfilerClient::child));
} catch (const Error& error) {
    output.report(fmt::format("the ranks on {} go unprofiled: {}", os::host_name(), error.what()));
}

void ProfilerLink::finish() const {
    if (socket_)
        ::shutdown(socket_.get(), SHUT_WR);
}

void ProfilerLink::watch(EventLoop& loop) {
    if (socket_)
        loop.watch(socket_.get(), POLLIN, [this] { socket_ = {}; });
}

void ProfilerLink::note_exit(pid_t process) {
    if (process == process_)
        process_ = 0;
}

} // namespace tutti::launcher
