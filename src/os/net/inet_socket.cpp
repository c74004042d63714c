#include "os/net/inet_socket.hpp"

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "os/descriptor_limit.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>

#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstring>
#include <memory>

namespace tutti::os {
namespace {

/// A host whose reader computes still answers the probes of its full window, which resets their count.
constexpr int unanswered = 3;

union SocketAddress {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
};

SocketAddress socket_address(const IpAddress& address, std::uint16_t port) {
    SocketAddress result{.v6 = {}};
    if (address.is_v6()) {
        result.v6 = {AF_INET6, htons(port)};
        address.bytes.copy(reinterpret_cast<char*>(&result.v6.sin6_addr), sizeof(in6_addr));
    } else {
        result.v4 = {AF_INET, htons(port)};
        address.bytes.copy(reinterpret_cast<char*>(&result.v4.sin_addr), sizeof(in_addr));
    }
    return result;
}

IpAddress ip_address(const sockaddr& address) {
    if (address.sa_family == AF_INET6)
        return {{reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr),
                 sizeof(in6_addr)}};
    return {{reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in&>(address).sin_addr), sizeof(in_addr)}};
}

void set_option(const Descriptor& socket, int level, int option, Count value) {
    const int number = static_cast<int>(value);
    setsockopt(socket.get(), level, option, &number, sizeof number);
}

/// No descriptor if this host lacks the address's family.
Descriptor open_socket(const IpAddress& address) {
    const int number = open_past_soft_limit(
        [&] { return socket(address.is_v6() ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); });
    if (number < 0 && errno == EAFNOSUPPORT)
        return {};
    Descriptor opened = Descriptor::checked(number, "open a TCP socket");
    set_option(opened, IPPROTO_TCP, TCP_NODELAY, 1);
    return opened;
}

} // namespace

bool IpAddress::is_loopback() const {
    return is_v6() ? std::memcmp(bytes.data(), &in6addr_loopback, bytes.size()) == 0
                   : bytes.starts_with(IN_LOOPBACKNET);
}

IpAddress IpAddress::prefix(int bits) const {
    IpAddress masked = *this;
    for (char& byte : masked.bytes)
        byte = static_cast<char>(byte & 0xff00 >> std::clamp(std::exchange(bits, bits - CHAR_BIT), 0, CHAR_BIT));
    return masked;
}

bool IpAddress::shares_prefix(const IpAddress& other, int bits) const {
    return prefix(bits) == other.prefix(bits);
}

std::string IpAddress::text() const {
    std::array<char, INET6_ADDRSTRLEN> characters{};
    const SocketAddress address = socket_address(*this, 0);
    if (is_v6())
        return inet_ntop(AF_INET6, &address.v6.sin6_addr, characters.data(), characters.size());
    return inet_ntop(AF_INET, &address.v4.sin_addr, characters.data(), characters.size());
}

std::vector<Interface> list_interfaces() {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0)
        fail_with_errno(ErrorClass::other, "cannot list the network interfaces");
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
    const IpAddress link_local{std::string("\xfe\x80").append(sizeof(in6_addr) - 2, 0)};
    constexpr int link_local_bits = 10;

    std::vector<Interface> interfaces;
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        const int family = entry->ifa_addr && entry->ifa_netmask ? entry->ifa_addr->sa_family : AF_UNSPEC;
        if (!(entry->ifa_flags & IFF_UP) || (family != AF_INET && family != AF_INET6))
            continue;
        Interface interface { entry->ifa_name, ip_address(*entry->ifa_addr) };
        for (const unsigned char byte : ip_address(*entry->ifa_netmask).bytes)
            interface.prefix_bits += std::popcount(byte);
        if (!interface.address.shares_prefix(link_local, link_local_bits))
            interfaces.push_back(std::move(interface));
    }
    return interfaces;
}

Descriptor listen_on(const IpAddress* address, std::uint16_t port) {
    IpAddress local = address ? *address : IpAddress{std::string(sizeof(in6_addr), '\0')};
    Descriptor listener = open_socket(local);
    if (!listener && !address) {
        local.bytes.resize(sizeof(in_addr));
        listener = open_socket(local);
    }
    set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    // A port of a range is free as soon as its last job has ended.
    set_option(listener, SOL_SOCKET, SO_REUSEADDR, port != 0);
    const SocketAddress bound = socket_address(local, port);
    if (bind(listener.get(), &bound.any, sizeof bound) == 0 && listen(listener.get(), INT_MAX) == 0)
        return listener;
    if (errno != EADDRINUSE)
        fail_with_errno(ErrorClass::other, fmt::format("cannot listen on {}, port {}", local.text(), port));
    return {};
}

std::uint16_t port_of(const Descriptor& socket) {
    SocketAddress address{};
    socklen_t length = sizeof address;
    getsockname(socket.get(), &address.any, &length);
    return ntohs(address.any.sa_family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
}

Descriptor accept_connection(const Descriptor& listener) {
    const int number =
        open_past_soft_limit([&] { return accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); });
    if (number < 0 && errno != EMFILE && errno != ENFILE)
        return {};
    return Descriptor::checked(number, "accept a connection");
}

Descriptor dial(const IpAddress& address, std::uint16_t port, std::chrono::milliseconds timeout) {
    Descriptor socket = open_socket(address);
    if (!socket)
        return {};
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, timeout.count());
    const SocketAddress remote = socket_address(address, port);
    if (connect(socket.get(), &remote.any, sizeof remote) == 0 || errno == EINPROGRESS)
        return socket;
    const int reason = errno;
    socket = {};
    errno = reason;
    return {};
}

int pending_error(const Descriptor& socket) {
    int error = 0;
    socklen_t length = sizeof error;
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length);
    return error;
}

// TCP_USER_TIMEOUT would also end a connection whose reader merely computes while its window is full.
void watch_for_silence(const Descriptor& socket, std::chrono::seconds limit) {
    constexpr int probes = 3;
    const Count interval = std::max<Count>(1, limit.count() / (probes + 1));
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 0);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, probes);
}

void avoid_pacing(const Descriptor& socket) {
    std::array<char, 32> present{};
    socklen_t length = present.size() - 1;
    getsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, present.data(), &length);
    if (!std::string_view(present.data()).starts_with("bbr"))
        return;
    // Only the last is always open to every user.
    for (const std::string_view name : {"cubic", "reno"})
        if (setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, name.data(), name.size()) == 0)
            return;
}

bool resends_in_vain(const Descriptor& socket, std::chrono::seconds limit) {
    tcp_info info{};
    socklen_t size = sizeof info;
    if (getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &info, &size) != 0)
        return false;
    return (info.tcpi_retransmits >= unanswered || info.tcpi_probes >= unanswered) &&
           std::chrono::milliseconds(std::min(info.tcpi_last_ack_recv, info.tcpi_last_data_recv)) >= limit;
}

bool resends_in_vain(std::uint16_t own_port, std::uint16_t far_port) {
    constexpr std::size_t own_end = 1, far_end = 2, retransmits = 6, probes = 8;
    const std::string table = read_file("/proc/net/tcp") + read_file("/proc/net/tcp6");
    for (const std::string_view line : split(table, "\n")) {
        const auto columns = split(line, " ");
        if (columns.size() > probes && columns[own_end].ends_with(fmt::format(":{:04X}", own_port)) &&
            columns[far_end].ends_with(fmt::format(":{:04X}", far_port)))
            return parse_integer<int>(columns[retransmits], 16) >= unanswered ||
                   parse_integer<int>(columns[probes]) >= unanswered;
    }
    return false;
}

void push_held_bytes(const Descriptor& socket) {
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

} // namespace tutti::os
