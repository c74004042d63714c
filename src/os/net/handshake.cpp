#include "os/net/handshake.hpp"

#include "base/wire.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace tutti::os {

Descriptor Handshake::take_socket() {
    sockets_.remove(socket_);
    return std::move(socket_);
}

/// A new connection's buffer always takes a whole greeting.
bool Handshake::greet(const Secret& secret, std::string_view body) {
    const std::string bytes = wire::encode(secret).append(body);
    if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0)
        error = errno;
    return error == 0;
}

std::optional<std::string> Handshake::hear(const Secret& secret, std::size_t body_bytes) {
    std::string rest(sizeof secret + body_bytes - heard_.size(), '\0');
    const ssize_t bytes = ::recv(socket_.get(), rest.data(), rest.size(), 0);
    if (bytes == 0 || (bytes < 0 && errno != EAGAIN))
        error = bytes == 0 ? ECONNRESET : errno;
    heard_ += rest.substr(0, static_cast<std::size_t>(std::max<ssize_t>(bytes, 0)));
    if (bytes < std::ssize(rest))
        return {};
    if (wire::decode<Secret>(heard_.substr(0, sizeof secret)).matches(secret))
        return heard_.substr(sizeof secret);
    error = EPROTO;
    return {};
}

} // namespace tutti::os
