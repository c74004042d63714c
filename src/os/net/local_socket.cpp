#include "os/net/local_socket.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/descriptor_limit.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <memory>

namespace tutti::os {
namespace {

std::string full_name(std::string_view name) {
    return fmt::format("tutti/{}/{}", ::geteuid(), name);
}

class Address {
public:
    explicit Address(std::string_view name)
        : length_(full_name(name).copy(&address_.sun_path[1], sizeof address_.sun_path - 1)) {}

    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
    socklen_t size() const { return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length_); }

private:
    sockaddr_un address_{AF_UNIX, {}};
    std::size_t length_;
};

Descriptor make_socket(int flags) {
    const int number = open_past_soft_limit([&] { return ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0); });
    Descriptor socket = Descriptor::checked(number, "make a socket");
    return socket.get() > STDERR_FILENO ? std::move(socket) : socket.duplicate();
}

bool peer_is_this_user(const Descriptor& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

/// A message of one piece, with room for one descriptor.
struct Envelope {
    Envelope(const char* data, std::size_t size) : piece{const_cast<char*>(data), size} {}

    iovec piece;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{
        .msg_iov = &piece, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = CMSG_LEN(sizeof(int))};
};

long nothing_or_gone() {
    return errno == EAGAIN || errno == EINTR ? 0 : -1;
}

} // namespace

Descriptor listen_locally(std::string_view name) {
    Descriptor socket = make_socket(SOCK_NONBLOCK);
    const Address address(name);
    if (::bind(socket.get(), address.get(), address.size()) == 0 && ::listen(socket.get(), INT_MAX) == 0)
        return socket;
    if (errno != EADDRINUSE)
        fail_with_errno(ErrorClass::other, "cannot listen on a local socket");
    return {};
}

Descriptor connect_locally(std::string_view name) {
    Descriptor socket = make_socket(0);
    const Address address(name);
    // This waits only while the listener's backlog of thousands is full.
    while (::connect(socket.get(), address.get(), address.size()) != 0)
        if (errno != EINTR)
            return {};
    return peer_is_this_user(socket) ? std::move(socket) : Descriptor();
}

Descriptor accept_locally(const Descriptor& listener) {
    for (;;) {
        const int number =
            open_past_soft_limit([&] { return ::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC); });
        if (number < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED))
            return {};
        Descriptor socket = Descriptor::checked(number, "accept a connection");
        if (peer_is_this_user(socket))
            return socket;
    }
}

std::array<Descriptor, 2> socket_pair() {
    std::array ends{-1, -1};
    const int first = open_past_soft_limit(
        [&] { return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? ends[0] : -1; });
    return {Descriptor::checked(first, "make a socket"), Descriptor(ends[1])};
}

std::vector<std::string> list_local_names(std::string_view prefix) {
    constexpr std::size_t flags_column = 3;
    constexpr std::string_view listening = "00010000";
    const std::string table = read_file("/proc/net/unix");
    const std::string start = "@" + full_name(prefix);
    std::vector<std::string> names;
    for (const std::string_view line : split(table, "\n")) {
        const auto columns = split(line, " ");
        if (columns.size() > flags_column && columns[flags_column] == listening && columns.back().starts_with(start))
            names.emplace_back(columns.back().substr(start.size()));
    }
    return names;
}

long send_some(const Descriptor& socket, std::string_view bytes, const Descriptor& passed) {
    Envelope envelope(bytes.data(), bytes.size());
    cmsghdr* control = CMSG_FIRSTHDR(&envelope.header);
    *control = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    const int number = passed.get();
    std::memcpy(CMSG_DATA(control), &number, sizeof number);
    if (!passed)
        envelope.header.msg_controllen = 0;
    long sent = ::sendmsg(socket.get(), &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && errno == ENOTSOCK)
        sent = ::write(socket.get(), bytes.data(), bytes.size());
    return sent >= 0 ? sent : nothing_or_gone();
}

bool send_all(const Descriptor& socket, std::string_view bytes) {
    while (!bytes.empty()) {
        const long sent = send_some(socket, bytes, {});
        if (sent < 0)
            return false;
        if (sent == 0)
            wait_for(socket.get(), POLLOUT, never);
        bytes.remove_prefix(static_cast<std::size_t>(sent));
    }
    return true;
}

long receive_some(const Descriptor& socket, std::string& bytes, Descriptor& passed) {
    constexpr std::size_t size = 16384;
    const auto piece = std::make_unique_for_overwrite<std::array<char, size>>(); // The caller's stack may be small.
    Envelope envelope(piece->data(), size);
    long count = ::recvmsg(socket.get(), &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count < 0 && errno == ENOTSOCK)
        count = ::read(socket.get(), piece->data(), size);
    if (count <= 0)
        return count == 0 ? -1 : nothing_or_gone();
    if (cmsghdr* control = CMSG_FIRSTHDR(&envelope.header); control && control->cmsg_type == SCM_RIGHTS) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(control), sizeof number);
        passed = Descriptor(open_past_soft_limit([number] { return number; }));
    }
    bytes.append(piece->data(), static_cast<std::size_t>(count));
    return count;
}

void die_with_peer(const Descriptor& socket) {
    ::fcntl(socket.get(), F_SETOWN, ::getpid());
    ::fcntl(socket.get(), F_SETSIG, SIGKILL);
    ::fcntl(socket.get(), F_SETFL, O_ASYNC);
}

} // namespace tutti::os
