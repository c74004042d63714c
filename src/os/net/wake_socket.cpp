#include "os/net/wake_socket.hpp"

#include "base/error.hpp"
#include "os/descriptor_limit.hpp"
#include "os/system.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

namespace tutti::os {
namespace {

Descriptor datagram_socket() {
    return Descriptor(
        open_past_soft_limit([] { return ::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }));
}

/// In the abstract namespace.
sockaddr_un wake_address(std::uint64_t name) {
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to(address.sun_path + 1, "tutti-wake/{:016x}", name);
    return address;
}

constexpr socklen_t wake_address_bytes = offsetof(sockaddr_un, sun_path) + sizeof "tutti-wake/" + 16;

} // namespace

WakeSocket::WakeSocket() : name_(random_bits() | 1), socket_(datagram_socket()) {
    const sockaddr_un address = wake_address(name_);
    if (!socket_ || ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), wake_address_bytes) != 0)
        fail_with_errno(ErrorClass::other, "cannot make a socket for wake-ups");
}

void WakeSocket::wait(int other, std::chrono::microseconds timeout) const {
    std::array<pollfd, 2> watched{{{socket_.get(), POLLIN, 0}, {other, POLLIN, 0}}};
    const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
    const timespec relative{seconds.count(), std::chrono::nanoseconds(timeout - seconds).count()};
    if (::ppoll(watched.data(), watched.size(), &relative, nullptr) > 0 && watched[0].revents)
        ::recv(socket_.get(), nullptr, 0, 0);
}

void WakeSocket::wake(std::uint64_t name) noexcept {
    const sockaddr_un address = wake_address(name);
    const Descriptor socket = datagram_socket();
    ::sendto(socket.get(), "", 1, MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address), wake_address_bytes);
}

} // namespace tutti::os
