#pragma once

#include "os/net/contact.hpp"
#include "os/net/socket_set.hpp"

#include <optional>

// How every TCP connection begins. The dialler sends a greeting, which is a secret and a body, and the listener answers
// with one of the same length. Nothing else is read or written until both have shown their secrets.
namespace tutti::os {

/// The body between launchers and to them: what a call is about, such as the caller's node or a job.
using Subject = std::uint32_t;

/// A connection whose other end has not proved itself yet. It never blocks.
class Handshake {
public:
    /// The socket stays in the set until it is taken or closed.
    Handshake(SocketSet& sockets, Descriptor socket) : sockets_(sockets), socket_(std::move(socket)) {}
    Handshake(const Handshake&) = delete;
    Handshake& operator=(const Handshake&) = delete;
    ~Handshake() { take_socket(); }

    void watch(void* owner, std::uint32_t events) { sockets_.watch(socket_, owner, events); }
    const Descriptor& socket() const { return socket_; }
    Descriptor take_socket();

    /// False if it fails.
    bool greet(const Secret& secret, std::string_view body);
    /// The other end's body, once it has shown the secret. Reads nothing past its greeting.
    std::optional<std::string> hear(const Secret& secret, std::size_t body_bytes);

    /// An errno once it has failed, and EPROTO for a wrong secret.
    int error = 0;

private:
    SocketSet& sockets_;
    Descriptor socket_;
    std::string heard_;
};

} // namespace tutti::os
