#include "os/net/authenticated_listener.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/wire.hpp"
#include "os/countdown.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

namespace tutti::os {
namespace {

/// How long an address has to answer before the next is tried beside it.
constexpr std::chrono::milliseconds head_start{250};
/// Strangers that say nothing must not use up the descriptors.
constexpr std::size_t most_strangers = 64;

/// The caller sends one, and the listener answers with one.
struct Greeting {
    Secret secret;
    Subject subject = 0;

    static auto wire(auto& self) { return std::tie(self.secret, self.subject); }
};

struct Attempt : Approach {
    Attempt(const Listening& at, std::chrono::seconds patience)
        : Approach{dial(at.address, at.port, patience)}, place(at) {
        error = socket ? 0 : errno;
    }

    /// Whether the listener has proved itself.
    bool advance(const Contact& listener, Subject subject) {
        if (error == 0 && is_dialling && wait_for(socket.get(), POLLOUT, {})) {
            is_dialling = false;
            error = pending_error(socket);
            if (error == 0)
                greet(listener.knock, subject);
        }
        return error == 0 && !is_dialling && hear(listener.answer);
    }

    std::string failure() const {
        return fmt::format("{} port {} ({}), ", place.address.text(), place.port,
                           error != 0 ? std::strerror(error) : "no answer");
    }

    Listening place;
    bool is_dialling = true;
};

void wait_for_any(const std::list<Attempt>& attempts, Deadline deadline) {
    std::vector<pollfd> watched;
    watched.reserve(attempts.size());
    for (const Attempt& attempt : attempts)
        watched.push_back({attempt.socket.get(), static_cast<short>(attempt.is_dialling ? POLLOUT : POLLIN), 0});
    ::poll(watched.data(), watched.size(), poll_timeout(deadline));
}

} // namespace

/// A new connection's buffer always takes a whole greeting.
void Approach::greet(const Secret& secret, Subject subject) {
    const std::string bytes = wire::encode(Greeting{secret, subject});
    if (::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0)
        error = errno;
}

std::optional<Subject> Approach::hear(const Secret& secret) {
    std::string rest(wire::encode(Greeting{}).size() - heard.size(), '\0');
    const ssize_t bytes = ::recv(socket.get(), rest.data(), rest.size(), 0);
    if (bytes == 0 || (bytes < 0 && errno != EAGAIN))
        error = bytes == 0 ? ECONNRESET : errno;
    heard += rest.substr(0, static_cast<std::size_t>(std::max<ssize_t>(bytes, 0)));
    if (bytes < std::ssize(rest))
        return {};
    const auto greeting = wire::decode<Greeting>(heard);
    if (greeting.secret.matches(secret))
        return greeting.subject;
    error = EPROTO;
    return {};
}

AuthenticatedListener::AuthenticatedListener(const ListeningLimits& limits, std::size_t expected)
    : contact_(start_listening(limits, listeners_)), most_approaches_(expected + most_strangers) {}

std::vector<int> AuthenticatedListener::descriptors() const {
    std::vector<int> numbers;
    numbers.reserve(listeners_.size() + approaches_.size());
    for (const Descriptor& listener : listeners_)
        numbers.push_back(listener.get());
    for (const Approach& approach : approaches_)
        numbers.push_back(approach.socket.get());
    return numbers;
}

std::vector<AuthenticatedListener::Guest> AuthenticatedListener::admit(const std::function<bool(Subject)>& is_welcome) {
    for (const Descriptor& listener : listeners_)
        if (Descriptor socket = accept_connection(listener))
            approaches_.push_back({std::move(socket)});
    std::vector<Guest> guests;
    for (Approach& approach : approaches_) {
        const std::optional<Subject> subject = approach.hear(contact_.knock);
        if (!subject)
            continue;
        if (is_welcome(*subject)) {
            approach.greet(contact_.answer, *subject);
            guests.push_back({*subject, std::move(approach.socket)});
        }
        approach.socket = {};
    }
    approaches_.remove_if([](const Approach& approach) { return approach.error != 0 || !approach.socket; });
    while (approaches_.size() > most_approaches_)
        approaches_.pop_front();
    return guests;
}

Descriptor knock(const Contact& listener, Subject subject) {
    const Contact self = this_host();
    const std::vector<Listening> places = places_to_try(listener, self, chosen_interfaces(settings().interfaces));
    const std::chrono::seconds patience(settings().link_timeout);
    Countdown countdown(patience);
    std::list<Attempt> attempts;
    std::string failures;
    Deadline next_dial{};
    for (auto place = places.begin(); (place != places.end() || !attempts.empty()) && !countdown.has_run_out();) {
        if (place != places.end() && (attempts.empty() || Clock::now() >= next_dial)) {
            attempts.emplace_back(*place++, patience);
            next_dial = Clock::now() + head_start;
        }
        for (Attempt& attempt : attempts) {
            if (attempt.advance(listener, subject))
                return std::move(attempt.socket);
            if (attempt.error != 0)
                failures += attempt.failure();
        }
        if (attempts.remove_if([](const Attempt& attempt) { return attempt.error != 0; }) == 0)
            wait_for_any(attempts, place == places.end() ? countdown.next_look() : next_dial);
    }
    for (const Attempt& attempt : attempts)
        failures += attempt.failure();
    fail(ErrorClass::other, "{} cannot reach {}: tried {}and it has no other address; see TUTTI_INTERFACES", self.host,
         listener.host, failures.empty() ? "nothing, " : failures);
}

} // namespace tutti::os
