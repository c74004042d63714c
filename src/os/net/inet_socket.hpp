#pragma once

#include "os/descriptor.hpp"

#include <cstdint>
#include <tuple>
#include <vector>

// TCP sockets. None of them blocks, is inherited, or delays small writes.
namespace tutti::os {

struct IpAddress {
    /// 4 or 16 of them, in network order.
    std::string bytes;

    bool is_v6() const { return bytes.size() == 16; }
    bool is_loopback() const;
    /// With zeros after the first `bits` bits.
    IpAddress prefix(int bits) const;
    /// Whether the first `bits` bits are the same in both.
    bool shares_prefix(const IpAddress& other, int bits) const;
    std::string text() const;

    friend bool operator==(const IpAddress&, const IpAddress&) = default;
    static auto wire(auto& self) { return std::tie(self.bytes); }
};

struct Interface {
    std::string name;
    IpAddress address;
    int prefix_bits = 0;
};

/// One entry per address of each interface that is up, link-local IPv6 addresses aside.
std::vector<Interface> list_interfaces();

/// Listens on `address`, or on every address of both families if that is null. Port 0 is any free one.
/// Gives no descriptor if the port is taken.
Descriptor listen_on(const IpAddress* address, std::uint16_t port);
std::uint16_t port_of(const Descriptor& socket);
/// No descriptor if no connection is waiting.
Descriptor accept_connection(const Descriptor& listener);

/// Starts to connect. The socket becomes writable when that succeeds, and fails if the host has not answered in time.
/// If it fails at once, there is no descriptor and errno says why.
Descriptor dial(const IpAddress& address, std::uint16_t port, std::chrono::milliseconds timeout);
/// The errno with which a socket has failed, or 0.
int pending_error(const Descriptor& socket);
/// Makes an idle connection fail once the other host has been silent for about this long.
void watch_for_silence(const Descriptor& socket, std::chrono::seconds limit);
/// Whether the kernel is asking the other host again and again, and has heard nothing from it for this long.
bool resends_in_vain(const Descriptor& socket, std::chrono::seconds limit);
/// The same, over the last few tries, for a connection of any process on this host.
bool resends_in_vain(std::uint16_t own_port, std::uint16_t far_port);
/// Replaces BBR, whose pacing suits the Internet and only slows a cluster. Any other choice of the system's stays.
void avoid_pacing(const Descriptor& socket);
/// Sends what MSG_MORE has held back.
void push_held_bytes(const Descriptor& socket);

} // namespace tutti::os
