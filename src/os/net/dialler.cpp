#include "os/net/dialler.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/wire.hpp"
#include "os/countdown.hpp"

#include <poll.h>

#include <cerrno>
#include <system_error>

namespace tutti::os {
namespace {

/// How long an address has to answer before the next is tried beside it.
constexpr std::chrono::milliseconds head_start{250};

} // namespace

std::string Dialler::Failure::place() const {
    return fmt::format("{} port {}", at.address.text(), at.port);
}

std::string Dialler::Failure::cause() const {
    if (error == EPROTO)
        return "another program answered";
    return error == 0 ? "no answer" : std::generic_category().message(error);
}

Dialler::Dialler(SocketSet& sockets, void* owner, Contact listener, std::vector<Listening> places, std::string body,
                 std::chrono::seconds patience)
    : sockets_(sockets), owner_(owner), listener_(std::move(listener)), places_(std::move(places)),
      body_(std::move(body)), patience_(patience) {}

void Dialler::dial_further() {
    while (dialled_ < places_.size() && (attempts_.empty() || Clock::now() >= next_dial_)) {
        const Listening& at = places_[dialled_++];
        Descriptor socket = dial(at.address, at.port, patience_);
        if (const int error = errno; !socket) {
            failures_.push_back({at, error});
            continue;
        }
        Attempt& attempt = attempts_.emplace_back(sockets_, std::move(socket));
        attempt.at = at;
        attempt.watch(owner_, EPOLLOUT);
        next_dial_ = Clock::now() + head_start;
    }
}

std::optional<Deadline> Dialler::next_dial() const {
    return dialled_ < places_.size() ? std::optional(next_dial_) : std::nullopt;
}

std::optional<std::string> Dialler::advance(Attempt& attempt) const {
    if (attempt.has_connected)
        return attempt.hear(listener_.answer, body_.size());
    if (!wait_for(attempt.socket().get(), POLLOUT, {}))
        return {};
    attempt.has_connected = true;
    attempt.error = pending_error(attempt.socket());
    if (attempt.error == 0 && attempt.greet(listener_.knock, body_))
        attempt.watch(owner_, EPOLLIN);
    return {};
}

std::optional<Dialler::Answer> Dialler::hear() {
    for (auto attempt = attempts_.begin(); attempt != attempts_.end();) {
        if (std::optional<std::string> body = advance(*attempt)) {
            Answer answer{std::move(*body), attempt->take_socket()};
            attempts_.erase(attempt);
            return answer;
        }
        if (attempt->error != 0)
            failures_.push_back({attempt->at, attempt->error});
        attempt = attempt->error != 0 ? attempts_.erase(attempt) : std::next(attempt);
    }
    return {};
}

std::vector<Dialler::Failure> Dialler::failures() const {
    std::vector<Failure> all = failures_;
    for (const Attempt& attempt : attempts_)
        all.push_back({attempt.at});
    return all;
}

Descriptor dial_subject(const Contact& listener, Subject subject) {
    const Contact self = this_host();
    const std::chrono::seconds patience(settings().link_timeout);
    SocketSet sockets;
    Dialler dialler(sockets, nullptr, listener, places_to_try(listener, self, chosen_interfaces(settings().interfaces)),
                    wire::encode(subject), patience);
    for (Countdown countdown(patience); dialler.dial_further(), !dialler.has_run_out() && !countdown.has_run_out();) {
        wait_for(sockets.descriptor().get(), POLLIN, dialler.next_dial().value_or(countdown.next_look()));
        if (std::optional<Dialler::Answer> answer = dialler.hear())
            return std::move(answer->socket);
    }
    std::string tried;
    for (const Dialler::Failure& failure : dialler.failures())
        tried += fmt::format("{} ({}), ", failure.place(), failure.cause());
    fail(ErrorClass::other, "{} cannot reach {}: tried {}and it has no other address; see TUTTI_INTERFACES", self.host,
         listener.host, tried.empty() ? "nothing, " : tried);
}

} // namespace tutti::os
