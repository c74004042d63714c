#pragma once

#include "launcher/daemon/node.hpp"
#include "launcher/stdio/streams.hpp"
#include "os/net/authenticated_listener.hpp"

namespace tutti::launcher {

/// Serves the processes and tools that connect to the jobs' sockets on this daemon, as runtime/protocol.hpp lays
/// down. What concerns more than this node it passes on to the root.
class Server {
public:
    Server(runtime::Branch& branch, Node& node, Streams& streams) : branch_(branch), node_(node), streams_(streams) {}

    /// Sends what is queued, and drops the connections that are over. Not to be called during a turn of the loop.
    void settle();
    void watch(EventLoop& loop);
    /// Serves those who come to `listener` as if they had come to the job's own socket.
    void watch_listener(EventLoop& loop, const os::Descriptor& listener, JobId job);
    void send(std::uint64_t client, const registry::Message& message);

private:
    enum class Role { stranger, plain, holder, lifeline };

    struct Connection {
        registry::MessageStream channel;
        /// Whose socket it came to.
        JobId job = 0;
        std::uint64_t id = 0;
        ProcessName process;
        Role role = Role::stranger;
        /// The ticket under which it waits for the job to finish, or 0.
        std::uint64_t awaits_finish = 0;
        bool came_through_listener = false;
        bool is_known_to_root = false;
        bool is_over = false;
    };

    void accept(const os::Descriptor& listener, JobId job);
    void admit_through_listener();
    Connection& add(os::Descriptor socket, JobId job);
    void serve(Connection& connection);
    void answer(Connection& connection, const registry::Message& request);
    void carry_out(Connection& connection, const registry::Message& request);
    void hang_up(Connection& connection);

    void greet(Connection& connection, const registry::Message& request);
    /// Throws unless the other end is a rank, on this node, of the job whose socket it came to.
    void require_member(const Connection& connection);
    static void require_allowed_through_listener(const Connection& connection, const registry::Message& request);
    void hold(Connection& connection);

    runtime::Branch& branch_;
    Node& node_;
    Streams& streams_;
    std::map<std::uint64_t, Connection> connections_;
    std::optional<os::AuthenticatedListener> listener_;
    std::uint64_t last_serial_ = 0;
};

} // namespace tutti::launcher
