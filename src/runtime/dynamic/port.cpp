#include "runtime/dynamic/port.hpp"

#include "os/net/local_socket.hpp"
#include "os/system.hpp"
#include "runtime/dynamic/listener.hpp"
#include "runtime/dynamic/tunnel.hpp"

#include <poll.h>

#include <algorithm>

namespace tutti::runtime {
namespace {

using namespace std::chrono_literals;
using registry::MessageStream;
using registry::Verb;

PortName draw_port_name(Job& job) {
    os::Contact listener = open_own_listener(job);
    return {std::uint64_t{job.self().job} << 32 | os::random_bits() >> 32, os::random_bits(),
            job.own_share().control_block()->daemon, std::move(listener)};
}

os::Descriptor connect_to_port(JobId own_job, const PortName& port) {
    if (os::Descriptor socket = os::connect_locally(port.socket_name()))
        return socket;
    os::Descriptor job = reach_job(own_job, port.job());
    try {
        if (!job && !port.listener.places.empty())
            job = connect_to_listener({port.job(), port.listener});
    } catch (const Error& error) {
        fail(ErrorClass::port, "the port is closed, or another user's on this host, or out of reach: {}", error.what());
    }
    return dig_tunnel(std::move(job), {port.daemon, port.socket_name()});
}

void wait_on(const MessageStream& channel, os::Deadline deadline) {
    os::wait_for(channel.socket().get(), channel.backlog() > 0 ? POLLIN | POLLOUT : POLLIN, deadline);
}

std::optional<registry::Message> exchange(MessageStream& channel) {
    channel.flush();
    channel.fill();
    return channel.take();
}

MessageStream dial(Job& job, std::string_view name, std::string_view greeting) {
    const PortName port = PortName::parse(name);
    MessageStream channel(connect_to_port(job.self().job, port));
    if (!channel.socket())
        fail(ErrorClass::port, "the port '{}' is closed, or another user's, or on a host with no network", name);
    job.launcher();
    channel.queue({Verb::hello, port.secret, std::string(greeting)});
    channel.flush();
    return channel;
}

} // namespace

Port::Port(Job& job) : name_(draw_port_name(job)), listener_(os::listen_locally(name_.socket_name())) {
    if (!listener_)
        fail(ErrorClass::port, "cannot open a port: its address is taken");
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
        MessageStream channel = std::move(*next);
        next = waiting_.erase(next);
        if (channel.is_open() && greeting->verb == Verb::hello && greeting->ticket == name_.secret)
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

Call::Call(Job& job, std::string_view port_name, std::string_view greeting, os::Deadline timeout)
    : channel_(dial(job, port_name, greeting)), timeout_(timeout) {}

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
            channel_ = MessageStream(os::Descriptor());
            fail(ErrorClass::port, "nobody accepted the connection before the timeout");
        }
        if (os::Clock::now() >= wait_until)
            return {};
    }
}

} // namespace tutti::runtime
