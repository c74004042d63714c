#pragma once

#include "launcher/supervisor.hpp"

namespace tutti::launcher {

/// Answers the processes and tools that connect to the jobs' sockets, as bootstrap/protocol.hpp lays down.
class Server {
public:
    Server(Supervisor& supervisor, registry::Replica& replica) : supervisor_(supervisor), replica_(replica) {}

    /// Sends what is queued, and drops the connections that are over. Not to be called during a turn of the loop.
    void settle();
    void watch(EventLoop& loop);
    void send(std::uint64_t client, const registry::Message& message);

private:
    enum class Role { stranger, plain, holder, lifeline };

    struct Connection {
        registry::Channel channel;
        /// Whose socket it came to.
        JobId job = 0;
        registry::Client client;
        Role role = Role::stranger;
        bool is_over = false;
    };

    /// A published name, which is kept for as long as its value is in the registry.
    struct Name {
        registry::Key key;
        os::Descriptor listener;
    };

    void accept(const os::Descriptor& listener, JobId job);
    void serve(Connection& connection);
    void answer(Connection& connection, const registry::Message& request);
    std::optional<std::string> carry_out(Connection& connection, const registry::Message& request);
    void refuse(std::uint64_t client, std::uint64_t ticket, const Error& error);
    void hang_up(Connection& connection);

    void greet(Connection& connection, const registry::Message& request);
    /// The rank at the other end. Throws unless it is one of the job whose socket it came to.
    int member_rank(const Connection& connection);
    void hold(Connection& connection);
    void abort(const Connection& connection, const bootstrap::Abort& request);
    void spawn(const Connection& connection, const registry::Message& request);
    void publish(const Connection& connection, const bootstrap::Publication& publication);

    Supervisor& supervisor_;
    registry::Replica& replica_;
    std::map<std::uint64_t, Connection> connections_;
    std::list<Name> names_;
    std::uint64_t last_client_ = 0;
};

} // namespace tutti::launcher
