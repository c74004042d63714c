#pragma once

#include "os/net/inet_socket.hpp"

#include <string_view>

// How a process is found: what it listens on, and which of its addresses another process tries.
namespace tutti::os {

struct Secret {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    /// Takes the same time wherever the two differ.
    bool matches(const Secret& other) const { return ((high ^ other.high) | (low ^ other.low)) == 0; }
    static auto wire(auto& self) { return std::tie(self.high, self.low); }
};

struct Listening {
    IpAddress address;
    std::uint16_t port = 0;

    static auto wire(auto& self) { return std::tie(self.address, self.port); }
};

/// Published where only the job's user can read it.
struct Contact {
    std::string host;
    /// The same for processes that share a kernel and a network namespace, and so a loopback interface.
    std::string stack;
    std::vector<Listening> places;
    /// A dialler proves itself with the first, and the listener with the second. So a stranger that was dialled by
    /// mistake cannot pass for the listener.
    Secret knock;
    Secret answer;

    static auto wire(auto& self) { return std::tie(self.host, self.stack, self.places, self.knock, self.answer); }
};

/// Those that `wanted` names, by name, address or subnet, separated by commas; after a "^", all but those. Empty
/// means all.
std::vector<Interface> select_interfaces(std::vector<Interface> all, std::string_view wanted);
/// The same, of this host's.
std::vector<Interface> chosen_interfaces(std::string_view wanted);

struct PortRange {
    int first = 0;
    int last = 0;
};
/// "FIRST-LAST", one port, or empty for any.
PortRange parse_ports(std::string_view text);

/// TUTTI_INTERFACES and TUTTI_PORTS, as some process has them.
struct ListeningLimits {
    std::string interfaces;
    std::string ports;

    static ListeningLimits from_settings();
    static auto wire(auto& self) { return std::tie(self.interfaces, self.ports); }
};

/// With no places and no secrets.
Contact this_host();
/// Opens listeners, and describes them.
Contact start_listening(const ListeningLimits& limits, std::vector<Descriptor>& listeners);

/// The places at which to try a peer, the likeliest first.
std::vector<Listening> places_to_try(const Contact& peer, const Contact& self, const std::vector<Interface>& own);

} // namespace tutti::os
