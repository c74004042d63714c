#pragma once

#include "os/net/contact.hpp"

#include <functional>
#include <list>
#include <optional>

// Connections between launchers and to them, in which each end first proves a secret to the other.
namespace tutti::os {

/// What a call is about, such as the caller's node or a job.
using Subject = std::uint32_t;

/// A connection whose other end has not proved itself yet.
struct Approach {
    /// The other end's subject, once it has shown the secret. Reads nothing past its greeting.
    std::optional<Subject> hear(const Secret& secret);
    void greet(const Secret& secret, Subject subject);

    Descriptor socket;
    std::string heard;
    int error = 0;
};

/// Its ports are open while it lives. It never blocks.
class AuthenticatedListener {
public:
    struct Guest {
        Subject subject = 0;
        Descriptor socket;
    };

    /// As many callers as `expected`, and a few strangers, may be on the way in at once.
    explicit AuthenticatedListener(const ListeningLimits& limits, std::size_t expected = 0);

    const Contact& contact() const { return contact_; }
    /// When one of these is readable, admit() has something to do.
    std::vector<int> descriptors() const;
    /// Those who have shown the secret since the last call. Any that is not welcome finds the connection closed.
    std::vector<Guest> admit(const std::function<bool(Subject)>& is_welcome);

private:
    std::vector<Descriptor> listeners_;
    Contact contact_;
    std::size_t most_approaches_;
    std::list<Approach> approaches_;
};

/// A connection through another process's AuthenticatedListener. Throws an error that names both hosts and each address
/// that was tried, at the latest when TUTTI_LINK_TIMEOUT has passed.
Descriptor knock(const Contact& listener, Subject subject);

} // namespace tutti::os
