#include "runtime/dynamic/tunnel.hpp"

#include "base/wire.hpp"
#include "os/net/local_socket.hpp"
#include "runtime/dynamic/listener.hpp"

#include <poll.h>
#include <sys/socket.h>

namespace tutti::runtime {
namespace {

using registry::Verb;

std::optional<TunnelState> ask_for_tunnel(const os::Descriptor& socket, const Tunnel& tunnel) {
    if (!socket)
        return {};
    registry::MessageStream channel(socket.duplicate());
    channel.queue({Verb::hello, 0, wire::encode(registry::Hello{})});
    channel.queue({Verb::tunnel, 0, wire::encode(tunnel)});
    for (channel.flush(); channel.backlog() > 0; channel.flush())
        os::wait_for(socket.get(), POLLOUT, os::never);
    while (!os::wait_for(socket.get(), POLLIN, os::never)) {
    }
    TunnelState state{};
    const bool is_answered = ::recv(socket.get(), &state, sizeof state, 0) > 0 &&
                             (state == TunnelState::open || state == TunnelState::nobody_listens);
    return is_answered ? std::optional(state) : std::nullopt;
}

} // namespace

os::Descriptor search_daemons(JobId own_job, std::string_view socket_name) {
    for (Tunnel tunnel{root_daemon, std::string(socket_name)};; ++tunnel.daemon) {
        os::Descriptor socket = dial_job(own_job);
        const std::optional<TunnelState> state = ask_for_tunnel(socket, tunnel);
        if (state != TunnelState::nobody_listens)
            return state ? std::move(socket) : os::Descriptor();
    }
}

os::Descriptor reach_far_job(JobId own_job, JobId job) {
    os::Descriptor socket = search_daemons(own_job, job_socket_name(job));
    return socket ? std::move(socket) : search_listeners(job);
}

os::Descriptor reach_job(JobId own_job, JobId job) {
    os::Descriptor socket = dial_job(job);
    return socket ? std::move(socket) : reach_far_job(own_job, job);
}

std::unique_ptr<registry::Proxy> reach_launcher(ProcessName self, JobId job) {
    os::Descriptor socket = reach_job(self.job, job);
    if (!socket)
        fail(ErrorClass::proc_aborted, "job {:08x} has ended", job);
    return std::make_unique<registry::Proxy>(std::move(socket), self);
}

os::Descriptor dig_tunnel(os::Descriptor job_socket, const Tunnel& tunnel) {
    return ask_for_tunnel(job_socket, tunnel) == TunnelState::open ? std::move(job_socket) : os::Descriptor();
}

} // namespace tutti::runtime
