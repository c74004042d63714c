#include "launcher/daemon/daemon_link.hpp"

#include "base/text.hpp"
#include "os/net/inet_socket.hpp"
#include "os/net/local_socket.hpp"

#include <fcntl.h>

#include <csignal>
#include <cstdlib>

namespace tutti::launcher {
namespace {

constexpr std::string_view greeting_start = "\nTutti's daemon, version ";
constexpr std::size_t most_noise = mib;

std::string own_version() {
    return fmt::format(TUTTI_VERSION " (protocol {})", registry::protocol_version);
}

os::Descriptor without_blocking(os::Descriptor descriptor) {
    ::fcntl(descriptor.get(), F_SETFL, O_NONBLOCK);
    return descriptor;
}

/// sshd describes its connection as "CLIENT PORT SERVER PORT".
bool is_login_unanswered() {
    const char* text = std::getenv("SSH_CONNECTION");
    const auto words = split(text ? text : "", " ");
    const auto port = [&](std::size_t index) { return parse_integer<std::uint16_t>(words[index]).value_or(0); };
    return words.size() == 4 && os::resends_in_vain(port(3), port(1));
}

} // namespace

DaemonLink::DaemonLink(End own_end, os::Descriptor input, os::Descriptor output)
    : input_(without_blocking(std::move(input))), output_(without_blocking(std::move(output))),
      is_up_(own_end == End::daemon) {
    if (own_end == End::parent)
        return;
    const std::string greeting = fmt::format("{}{}\n", greeting_start, own_version());
    os::wait_for(output_.socket().get(), POLLOUT, os::never);
    os::send_some(output_.socket(), greeting, {});
}

void DaemonLink::send(const ControlMessage& control) {
    output_.queue({registry::Verb::event, 0, wire::encode(control)});
}

void DaemonLink::flush() {
    if (is_up_)
        output_.flush();
}

void DaemonLink::watch(EventLoop& loop) {
    if (is_open())
        loop.watch(input_.socket().get(), POLLIN, [this] { read(); });
    if (is_up_ && has_backlog())
        loop.watch(output_.socket().get(), POLLOUT, [this] { flush(); });
}

void DaemonLink::read() {
    input_.fill();
    if (is_up_)
        silent_beats_ = 0;
}

std::optional<ControlMessage> DaemonLink::take() {
    if (!is_up_)
        find_greeting();
    while (const std::optional<registry::Message> message = is_up_ ? input_.take() : std::nullopt) {
        auto control = wire::decode<ControlMessage>(message->body);
        if (control.topic == Topic::signal)
            is_suspended_ = wire::decode<std::int32_t>(control.body) == SIGSTOP;
        if (control.topic != Topic::heartbeat)
            return control;
    }
    return {};
}

ControlMessage DaemonLink::await() {
    for (;; read()) {
        if (std::optional<ControlMessage> control = take())
            return std::move(*control);
        if (!is_open())
            fail(ErrorClass::other, "no launcher speaks to this daemon; it is for mpiexec to start");
        os::wait_for(input_.socket().get(), POLLIN, os::never);
    }
}

void DaemonLink::find_greeting() {
    const std::string_view text = input_.unread();
    const std::size_t start = text.find(greeting_start);
    const std::size_t end = start == std::string_view::npos ? start : text.find('\n', start + 1);
    if (end == std::string_view::npos) {
        if (text.size() > most_noise)
            fail(ErrorClass::other, "something else than Tutti's daemon answers");
        return;
    }
    const std::string_view version = text.substr(0, end).substr(start + greeting_start.size());
    if (version != own_version())
        fail(ErrorClass::other, "its Tutti is of another version than this one, {}", own_version());
    input_.skip(end + 1);
    is_up_ = true;
    silent_beats_ = 0;
}

int DaemonLink::beat() {
    if (is_up_ && !has_backlog())
        send({Topic::heartbeat});
    return is_suspended_ ? 0 : silent_beats_++;
}

bool DaemonLink::is_cut_off(std::chrono::seconds limit) const {
    return os::resends_in_vain(output_.socket(), limit) || is_login_unanswered();
}

} // namespace tutti::launcher
