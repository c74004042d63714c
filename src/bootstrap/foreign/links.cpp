#include "bootstrap/foreign/links.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/wire.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <list>

namespace tutti::bootstrap::foreign {
namespace {

using namespace std::chrono_literals;

/// How long an address has to answer before the next is tried beside it.
constexpr auto head_start = 250ms;
/// Strangers that say nothing must not use up the descriptors.
constexpr std::size_t most_strangers = 64;

/// The caller sends one, and the listener answers with one.
struct Greeting {
    os::Secret secret;
    std::int32_t node = 0;

    static auto wire(auto& self) { return std::tie(self.secret, self.node); }
};

/// A connection whose other end has not proved itself yet.
struct Attempt {
    os::Descriptor socket;
    std::string place;
    bool is_dialling = false;
    std::string heard;
    int error = 0;

    /// A new connection's buffer always takes a whole greeting.
    void greet(const Greeting& greeting) {
        const std::string bytes = wire::encode(greeting);
        if (::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0)
            error = errno;
    }

    /// The other end's node, once it has shown the secret. Reads nothing past its greeting.
    std::optional<int> hear(const os::Secret& secret) {
        std::string rest(wire::encode(Greeting{}).size() - heard.size(), '\0');
        const ssize_t bytes = ::recv(socket.get(), rest.data(), rest.size(), 0);
        if (bytes == 0 || (bytes < 0 && errno != EAGAIN))
            error = bytes == 0 ? ECONNRESET : errno;
        heard += rest.substr(0, static_cast<std::size_t>(std::max<ssize_t>(bytes, 0)));
        if (bytes < std::ssize(rest))
            return {};
        const auto greeting = wire::decode<Greeting>(heard);
        if (greeting.secret.matches(secret))
            return greeting.node;
        error = EPROTO;
        return {};
    }
};

void wait_for_any(const std::list<Attempt>& attempts, const std::vector<os::Descriptor>& listeners,
                  os::Deadline deadline) {
    std::vector<pollfd> watched;
    watched.reserve(attempts.size() + listeners.size());
    for (const Attempt& attempt : attempts)
        watched.push_back({attempt.socket.get(), static_cast<short>(attempt.is_dialling ? POLLOUT : POLLIN), 0});
    for (const os::Descriptor& listener : listeners)
        watched.push_back({listener.get(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), os::poll_timeout(deadline));
}

std::chrono::seconds patience() {
    return std::chrono::seconds(settings().link_timeout);
}

Attempt dial(const os::Listening& place) {
    Attempt attempt{{}, fmt::format("{} port {}", place.address.text(), place.port), true};
    attempt.socket = os::dial(place.address, place.port, patience());
    attempt.error = attempt.socket ? 0 : errno;
    return attempt;
}

/// Whether the listener has proved itself.
bool advance(Attempt& attempt, int node, const os::Contact& parent) {
    if (attempt.error == 0 && attempt.is_dialling && os::wait_for(attempt.socket.get(), POLLOUT, {})) {
        attempt.is_dialling = false;
        attempt.error = os::pending_error(attempt.socket);
        if (attempt.error == 0)
            attempt.greet({parent.knock, node});
    }
    return attempt.error == 0 && !attempt.is_dialling && attempt.hear(parent.answer);
}

} // namespace

Linker::Linker(int node, std::vector<int> children)
    : node_(node), children_(std::move(children)),
      interfaces_(os::select_interfaces(os::list_interfaces(), settings().interfaces)),
      contact_(os::start_listening(children_.empty() ? std::vector<os::Interface>() : interfaces_, listeners_)) {}

os::Descriptor Linker::call(const os::Contact& parent) const {
    const std::vector<os::Listening> places = os::places_to_try(parent, contact_, interfaces_);
    const os::Deadline deadline = os::Clock::now() + patience();
    std::list<Attempt> attempts;
    std::string failures;
    os::Deadline next_dial{};
    for (auto place = places.begin(); (place != places.end() || !attempts.empty()) && os::Clock::now() < deadline;) {
        if (place != places.end() && (attempts.empty() || os::Clock::now() >= next_dial)) {
            attempts.push_back(dial(*place++));
            next_dial = os::Clock::now() + head_start;
        }
        for (Attempt& attempt : attempts) {
            if (advance(attempt, node_, parent))
                return std::move(attempt.socket);
            if (attempt.error != 0)
                failures += fmt::format("{} ({}), ", attempt.place, std::strerror(attempt.error));
        }
        if (attempts.remove_if([](const Attempt& attempt) { return attempt.error != 0; }) == 0)
            wait_for_any(attempts, {}, place == places.end() ? deadline : next_dial);
    }
    for (const Attempt& attempt : attempts)
        failures += fmt::format("{} (no answer), ", attempt.place);
    fail(ErrorClass::other, "{} cannot reach {}: tried {}and it has no other address; see TUTTI_INTERFACES",
         contact_.host, parent.host, failures.empty() ? "nothing, " : failures);
}

std::map<int, os::Descriptor> Linker::await_children() const {
    // The children know which addresses failed, so they get the time to say so first.
    const os::Deadline deadline = os::Clock::now() + 2 * patience();
    std::map<int, os::Descriptor> links;
    for (std::list<Attempt> attempts; links.size() < children_.size();) {
        if (os::Clock::now() >= deadline)
            fail(ErrorClass::other, "only {} of the {} nodes that should call {} have done so; see TUTTI_INTERFACES",
                 links.size(), children_.size(), contact_.host);
        wait_for_any(attempts, listeners_, deadline);
        for (const os::Descriptor& listener : listeners_)
            if (os::Descriptor socket = os::accept_connection(listener))
                attempts.push_back({std::move(socket)});
        for (Attempt& attempt : attempts) {
            const std::optional<int> node = attempt.hear(contact_.knock);
            if (!node)
                continue;
            if (std::ranges::count(children_, *node) > 0 && !links.contains(*node)) {
                attempt.greet({contact_.answer, node_});
                links.emplace(*node, std::move(attempt.socket));
            }
            attempt.socket = {};
        }
        attempts.remove_if([](const Attempt& attempt) { return attempt.error != 0 || !attempt.socket; });
        while (attempts.size() > children_.size() + most_strangers)
            attempts.pop_front();
    }
    return links;
}

} // namespace tutti::bootstrap::foreign
