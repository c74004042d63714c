#include "launcher/server.hpp"

#include "base/wire.hpp"
#include "os/local_socket.hpp"

namespace tutti::launcher {

using registry::Message;
using registry::Verb;

void Server::settle() {
    // Names go before any reply does, so that whoever hears that one is gone can publish it again.
    names_.remove_if([this](const Name& name) { return !replica_.contains(name.key); });
    int visitors = 0;
    for (auto next = connections_.begin(); next != connections_.end();) {
        Connection& connection = (next++)->second;
        connection.channel.flush();
        if (connection.is_over || !supervisor_.find(connection.job)) {
            replica_.drop_client(connection.client.id);
            connections_.erase(std::uint64_t{connection.client.id});
            continue;
        }
        visitors += connection.role == Role::holder && !supervisor_.find(connection.client.process.job);
    }
    supervisor_.set_visitors(visitors);
}

void Server::watch(EventLoop& loop) {
    for (auto& entry : connections_) {
        Connection& connection = entry.second;
        loop.watch(connection.channel.socket().get(), connection.channel.backlog() > 0 ? POLLIN | POLLOUT : POLLIN,
                   [this, &connection] { serve(connection); });
    }
    const auto listen = [&](const os::Descriptor& listener, JobId job) {
        loop.watch(listener.get(), POLLIN, [this, &listener, job] { accept(listener, job); });
    };
    supervisor_.for_each_job([&](HostedJob& job) { listen(job.listener(), job.id()); });
    for (const Name& name : names_)
        listen(name.listener, name.key.owner.job);
}

void Server::send(std::uint64_t client, const Message& message) {
    const auto found = connections_.find(client);
    if (found == connections_.end() || found->second.is_over)
        return;
    // A subscriber that has stopped reading must not take the launcher's memory with it.
    if (found->second.channel.backlog() > registry::largest_message / 2)
        found->second.is_over = true;
    else
        found->second.channel.queue(message);
}

void Server::accept(const os::Descriptor& listener, JobId job) {
    while (os::Descriptor socket = os::accept_locally(listener)) {
        const std::uint64_t id = ++last_client_;
        serve(connections_.emplace(id, Connection{registry::Channel(std::move(socket)), job, {id}}).first->second);
    }
}

void Server::serve(Connection& connection) {
    try {
        connection.channel.fill();
        while (const std::optional<Message> request = connection.channel.take()) {
            if (connection.role == Role::stranger)
                greet(connection, *request);
            else
                answer(connection, *request);
        }
    } catch (const Error& error) {
        refuse(connection.client.id, 0, error);
        connection.is_over = true;
    }
    if (!connection.channel.is_open())
        hang_up(connection);
}

void Server::answer(Connection& connection, const Message& request) {
    try {
        if (std::optional<std::string> reply = carry_out(connection, request))
            send(connection.client.id, {Verb::reply, request.ticket, std::move(*reply)});
    } catch (const Error& error) {
        refuse(connection.client.id, request.ticket, error);
    }
}

/// Returns the reply, if there is one to give now.
std::optional<std::string> Server::carry_out(Connection& connection, const Message& request) {
    switch (request.verb) {
    case Verb::command:
        return wire::encode(replica_.execute(connection.client, wire::decode<registry::Command>(request.body)));
    case Verb::describe:
        return wire::encode(supervisor_.find(connection.job)->describe());
    case Verb::hold:
    case Verb::fetch_arena:
        connection.channel.pass(supervisor_.find(connection.job)->arena().duplicate());
        if (request.verb == Verb::hold)
            hold(connection);
        return "";
    case Verb::release:
        connection.role = Role::plain;
        return {};
    case Verb::lifeline:
        member_rank(connection);
        connection.role = Role::lifeline;
        return {};
    case Verb::abort:
        abort(connection, wire::decode<bootstrap::Abort>(request.body));
        return "";
    case Verb::spawn:
        spawn(connection, request);
        return {};
    case Verb::publish:
        publish(connection, wire::decode<bootstrap::Publication>(request.body));
        return "";
    default:
        fail(ErrorClass::arg, "the launcher takes no request {}", static_cast<int>(request.verb));
    }
}

void Server::refuse(std::uint64_t client, std::uint64_t ticket, const Error& error) {
    send(client, {Verb::refusal, ticket, wire::encode(registry::Refusal{error.error_class(), error.what()})});
}

void Server::hang_up(Connection& connection) {
    connection.is_over = true;
    const ProcessName process = connection.client.process;
    if (connection.role == Role::holder)
        supervisor_.note_lost_holder(connection.job, process);
    else if (connection.role == Role::lifeline)
        supervisor_.note_wrapped_end(process);
    else if (process.job == connection.job && supervisor_.find(connection.job)->is_singleton())
        supervisor_.note_singleton_end(connection.job);
}

void Server::greet(Connection& connection, const Message& request) {
    std::uint32_t version = 0;
    wire::Reader(request.body).get(version);
    if (request.verb != Verb::hello || version != registry::protocol_version)
        fail(ErrorClass::other, "the launcher is of another version of Tutti, " TUTTI_VERSION);
    connection.client.process = wire::decode<registry::Hello>(request.body).process;
    connection.role = Role::plain;
}

int Server::member_rank(const Connection& connection) {
    const auto [job, rank] = connection.client.process;
    if (job != connection.job || rank < 0 || rank >= supervisor_.find(job)->size())
        fail(ErrorClass::arg, "only a rank of job {:08x} can ask that of it", connection.job);
    return rank;
}

void Server::hold(Connection& connection) {
    if (connection.client.process.job == 0 || connection.client.process.job == connection.job)
        fail(ErrorClass::arg, "only a process of another job can hold job {:08x}", connection.job);
    // A process that is dying already is told of by its own job's failure.
    const HostedJob* own_job = supervisor_.find(connection.client.process.job);
    if (!connection.channel.is_open() || (own_job && own_job->is_failing()))
        return;
    connection.role = Role::holder;
    supervisor_.note_hold(connection.job, connection.client.process);
}

void Server::abort(const Connection& connection, const bootstrap::Abort& request) {
    const std::string who = supervisor_.find(connection.job)->name_of(member_rank(connection));
    supervisor_.fail_job(connection.job,
                         {bootstrap::exit_status_for(request.status), fmt::format("{}: {}", who, request.message)});
}

void Server::spawn(const Connection& connection, const Message& request) {
    member_rank(connection);
    const auto tell_parent = [this, client = connection.client.id,
                              ticket = request.ticket](JobId job, const std::optional<Failure>& failure) {
        if (!failure)
            return send(client, {Verb::reply, ticket, wire::encode(job)});
        refuse(client, ticket, Error(ErrorClass::spawn, failure->message));
        for (auto& [id, other] : connections_)
            if (other.role == Role::holder && other.client.process.job == job)
                other.role = Role::plain;
    };
    supervisor_.spawn(wire::decode<bootstrap::JobPlan>(request.body), connection.job, tell_parent);
}

void Server::publish(const Connection& connection, const bootstrap::Publication& publication) {
    Name name{{{connection.job, member_rank(connection)}, bootstrap::service_key(publication.service)},
              os::listen_locally(bootstrap::service_socket_name(publication.service))};
    if (!name.listener)
        fail(ErrorClass::service, "the name '{}' is published already", publication.service);
    replica_.execute(connection.client, {{registry::Action::put, name.key, {registry::Type::text, publication.port}}});
    names_.push_back(std::move(name));
}

} // namespace tutti::launcher
