#include "os/net/authenticated_listener.hpp"

#include "base/wire.hpp"

namespace tutti::os {
namespace {

/// Strangers that say nothing must not use up the descriptors, so past this the oldest is closed.
constexpr std::size_t most_strangers = 64;

} // namespace

AuthenticatedListener::AuthenticatedListener(const ListeningLimits& limits, std::size_t expected)
    : contact_(start_listening(limits, listeners_)), most_callers_(expected + most_strangers) {
    for (const Descriptor& listener : listeners_)
        sockets_.watch(listener, nullptr, EPOLLIN);
}

void AuthenticatedListener::admit(std::size_t body_bytes,
                                  const std::function<void(Handshake&, const std::string&)>& receive) {
    const auto hear = [&](Handshake& caller) {
        if (const std::optional<std::string> body = caller.hear(contact_.knock, body_bytes)) {
            receive(caller, *body);
            caller.take_socket();
        }
    };
    sockets_.for_each_ready([&](void* caller) {
        if (caller)
            return hear(*static_cast<Handshake*>(caller));
        for (const Descriptor& listener : listeners_) {
            if (Descriptor socket = accept_connection(listener)) {
                Handshake& fresh = callers_.emplace_back(sockets_, std::move(socket));
                fresh.watch(&fresh, EPOLLIN);
                hear(fresh);
            }
        }
    });
    callers_.remove_if([](const Handshake& caller) { return caller.error != 0 || !caller.socket(); });
    while (callers_.size() > most_callers_)
        callers_.pop_front();
}

std::vector<AuthenticatedListener::Guest>
AuthenticatedListener::admit_subjects(const std::function<bool(Subject)>& is_welcome) {
    std::vector<Guest> guests;
    admit(sizeof(Subject), [&](Handshake& caller, const std::string& body) {
        if (const auto subject = wire::decode<Subject>(body); is_welcome(subject)) {
            caller.greet(contact_.answer, body);
            guests.push_back({subject, caller.take_socket()});
        }
    });
    return guests;
}

} // namespace tutti::os
