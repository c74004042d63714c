#include "bootstrap/port.hpp"

#include "base/text.hpp"
#include "base/wire.hpp"
#include "bootstrap/tunnel.hpp"
#include "os/local_socket.hpp"
#include "os/system.hpp"

#include <poll.h>

#include <algorithm>

namespace tutti::bootstrap {
namespace {

using namespace std::chrono_literals;
using registry::Channel;
using registry::Verb;

std::string socket_name(std::uint64_t id) {
    return fmt::format("port/{:016x}", id);
}

/// The high half of a port's id is its job.
std::uint64_t draw_port_id() {
    return std::uint64_t{Job::current().self().job} << 32 | os::random_bits() >> 32;
}

std::string port_name(std::uint64_t id, std::uint64_t secret, Station station) {
    return fmt::format("tutti{}-{:016x}-{:016x}-{:x}-{:08x}", registry::protocol_version, id, secret, station,
                       mix(mix(id, secret), static_cast<std::uint64_t>(station)) >> 32);
}

os::Descriptor connect_to_port(std::uint64_t id, Station station) {
    if (os::Descriptor socket = os::connect_locally(socket_name(id)))
        return socket;
    return dig_tunnel(reach_job(Job::current().self().job, static_cast<JobId>(id >> 32)), {station, socket_name(id)});
}

void wait_on(const Channel& channel, os::Deadline deadline) {
    os::wait_for(channel.socket().get(), channel.backlog() > 0 ? POLLIN | POLLOUT : POLLIN, deadline);
}

std::optional<registry::Message> exchange(Channel& channel) {
    channel.flush();
    channel.fill();
    return channel.take();
}

Channel dial(std::string_view name, std::string_view greeting) {
    auto fields = split(name, "-");
    fields.resize(4);
    const std::uint64_t id = parse_integer<std::uint64_t>(fields[1], 16).value_or(0);
    const std::uint64_t secret = parse_integer<std::uint64_t>(fields[2], 16).value_or(0);
    const Station station = parse_integer<Station>(fields[3], 16).value_or(0);
    if (station < 0 || name != port_name(id, secret, station))
        fail(ErrorClass::port, "'{}' is not the name of a port", name);
    Channel channel(connect_to_port(id, station));
    if (!channel.socket())
        fail(ErrorClass::port,
             "the port '{}' is closed, or belongs to another user, or to a job with no host in common", name);
    Job::current().launcher();
    channel.queue({Verb::hello, secret, std::string(greeting)});
    channel.flush();
    return channel;
}

} // namespace

Port::Port() : id_(draw_port_id()), secret_(os::random_bits()), listener_(os::listen_locally(socket_name(id_))) {
    if (!listener_)
        fail(ErrorClass::port, "cannot open a port: its address is taken");
    Job::current().launcher();
}

std::string Port::name() const {
    Job& job = Job::current();
    return port_name(id_, secret_, job.node_share(job.self().job)->board()->station);
}

void Port::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
}

std::optional<Port::Caller> Port::take_caller() {
    const std::lock_guard lock(mutex_);
    if (is_closed_)
        fail(ErrorClass::port, "the port was closed");
    while (os::Descriptor socket = os::accept_locally(listener_))
        waiting_.emplace_back(std::move(socket));
    for (auto next = waiting_.begin(); next != waiting_.end();) {
        std::optional<registry::Message> greeting;
        try {
            greeting = exchange(*next);
        } catch (const Error&) { // Stray bytes count as a wrong secret.
            greeting.emplace();
        }
        if (!greeting && next->is_open()) {
            ++next;
            continue;
        }
        Channel channel = std::move(*next);
        next = waiting_.erase(next);
        if (channel.is_open() && greeting->verb == Verb::hello && greeting->ticket == secret_)
            return Caller{std::move(channel), std::move(greeting->body)};
    }
    return {};
}

std::optional<std::string> Acceptance::test(os::Deadline wait_until) {
    while (!advance()) {
        const os::Deadline now = os::Clock::now();
        // A caller that has been answered may count the meeting as done, so it is heard out even after the timeout.
        if (!caller_ && now >= timeout_)
            fail(ErrorClass::port, "nobody connected to the port before the timeout");
        if (now >= wait_until)
            return {};
        if (caller_)
            wait_on(caller_->channel, wait_until);
        else // Briefly, since a greeting may be on its way over a connection that has been accepted.
            os::wait_for(port_.listener_.get(), POLLIN, std::min({wait_until, timeout_, now + 10ms}));
    }
    return std::move(std::exchange(caller_, std::nullopt)->greeting);
}

/// Returns whether a caller has confirmed.
bool Acceptance::advance() {
    for (;; caller_.reset()) {
        if (!caller_) {
            if (!(caller_ = port_.take_caller()))
                return false;
            caller_->channel.queue({Verb::reply, 0, answer_});
        }
        if (exchange(caller_->channel))
            return true;
        if (caller_->channel.is_open())
            return false;
    }
}

Call::Call(std::string_view port_name, std::string_view greeting, os::Deadline timeout)
    : channel_(dial(port_name, greeting)), timeout_(timeout) {}

std::optional<std::string> Call::test(os::Deadline wait_until) {
    for (;; wait_on(channel_, std::min(wait_until, timeout_))) {
        std::optional<registry::Message> answer = exchange(channel_);
        if (!channel_.is_open())
            fail(ErrorClass::port, "the port was closed, or refused the secret in its name");
        if (answer) {
            channel_.queue({Verb::reply});
            channel_.flush();
            return std::move(answer->body);
        }
        if (os::Clock::now() >= timeout_) {
            channel_ = Channel(os::Descriptor());
            fail(ErrorClass::port, "nobody accepted the connection before the timeout");
        }
        if (os::Clock::now() >= wait_until)
            return {};
    }
}

} // namespace tutti::bootstrap
