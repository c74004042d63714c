#pragma once

#include "os/net/handshake.hpp"

#include <functional>
#include <list>

namespace tutti::os {

/// Takes the calls of Diallers. Its ports are open while it lives. It never blocks.
class AuthenticatedListener {
public:
    struct Guest {
        Subject subject = 0;
        Descriptor socket;
    };

    /// As many callers as `expected`, and a few strangers, may be on the way in at once.
    explicit AuthenticatedListener(const ListeningLimits& limits, std::size_t expected = 0);

    const Contact& contact() const { return contact_; }
    /// It is readable while there is something to admit.
    const Descriptor& descriptor() const { return sockets_.descriptor(); }

    /// Passes on those who have shown the secret since the last call. `receive` may greet one with contact().answer,
    /// and take its socket; otherwise that is closed.
    void admit(std::size_t body_bytes, const std::function<void(Handshake&, const std::string& body)>& receive);
    /// The same, where the body is a subject.
    std::vector<Guest> admit_subjects(const std::function<bool(Subject)>& is_welcome);

private:
    std::vector<Descriptor> listeners_;
    Contact contact_;
    std::size_t most_callers_;
    SocketSet sockets_;
    std::list<Handshake> callers_;
};

} // namespace tutti::os
