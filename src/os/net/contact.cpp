#include "os/net/contact.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/procfs.hpp"
#include "os/system.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <climits>

namespace tutti::os {
namespace {

/// Whether `word` is the interface's name, its address, or a subnet such as 10.1.0.0/16 that holds it.
bool names(std::string_view word, const Interface& interface) {
    const std::size_t slash = word.find('/');
    if (slash == std::string_view::npos)
        return word == interface.name || word == interface.address.text();
    IpAddress subnet = interface.address;
    const int bits = parse_integer<int>(word.substr(slash + 1)).value_or(-1);
    const std::string text(word.substr(0, slash));
    return bits >= 0 && bits <= CHAR_BIT * std::ssize(subnet.bytes) &&
           ::inet_pton(subnet.is_v6() ? AF_INET6 : AF_INET, text.c_str(), subnet.bytes.data()) == 1 &&
           subnet.shares_prefix(interface.address, bits);
}

Descriptor listen_in_range(const IpAddress* address, PortRange ports) {
    for (int port = ports.first; port <= ports.last; ++port)
        if (Descriptor listener = listen_on(address, port))
            return listener;
    fail(ErrorClass::other, "no port is free on {} in the range {}-{}; each process needs one, so widen TUTTI_PORTS",
         host_name(), ports.first, ports.last);
}

} // namespace

std::vector<Interface> select_interfaces(std::vector<Interface> all, std::string_view wanted) {
    if (wanted.empty())
        return all;
    const auto is_unwanted = [wanted, words = split(wanted, "^, ")](const Interface& one) {
        return std::ranges::any_of(words, [&](auto word) { return names(word, one); }) == wanted.starts_with('^');
    };
    std::string present;
    for (const Interface& one : all)
        present += fmt::format(" {} ({})", one.name, one.address.text());
    std::erase_if(all, is_unwanted);
    if (all.empty())
        fail(ErrorClass::arg, "TUTTI_INTERFACES is '{}', but {} has only{}", wanted, host_name(), present);
    return all;
}

std::vector<Interface> chosen_interfaces(std::string_view wanted) {
    return select_interfaces(list_interfaces(), wanted);
}

PortRange parse_ports(std::string_view text) {
    if (text.empty())
        return {};
    const std::size_t dash = text.find('-');
    const PortRange ports{parse_integer<int>(text.substr(0, dash)).value_or(0),
                          parse_integer<int>(dash == npos ? text : text.substr(dash + 1)).value_or(0)};
    if (ports.first < 1 || ports.last < ports.first || ports.last > UINT16_MAX)
        fail(ErrorClass::arg, "TUTTI_PORTS is '{}', but must be a range within 1-65535, such as 50000-50999", text);
    return ports;
}

ListeningLimits ListeningLimits::from_settings() {
    return {settings().interfaces, settings().ports};
}

Contact this_host() {
    return {host_name(), fmt::format("{} {} {}", host_name(), boot_id(), namespace_id("net"))};
}

Contact start_listening(const ListeningLimits& limits, std::vector<Descriptor>& listeners) {
    Contact contact = this_host();
    contact.knock = {random_bits(), random_bits()};
    contact.answer = {random_bits(), random_bits()};
    const PortRange ports = parse_ports(limits.ports);
    // Interfaces that the user has left out must have no open port.
    const bool is_limited = !limits.interfaces.empty();
    for (const Interface& one : chosen_interfaces(limits.interfaces)) {
        if (is_limited || listeners.empty())
            listeners.push_back(listen_in_range(is_limited ? &one.address : nullptr, ports));
        contact.places.push_back({one.address, port_of(listeners.back())});
    }
    return contact;
}

std::vector<Listening> places_to_try(const Contact& peer, const Contact& self, const std::vector<Interface>& own) {
    const auto is_any_own = [&](auto condition) { return std::any_of(own.begin(), own.end(), condition); };
    std::vector<Listening> places = peer.places;
    // An address that this host has too, as docker0's often is, would lead back here.
    if (peer.stack != self.stack)
        std::erase_if(places, [&](const Listening& place) {
            return place.address.is_loopback() ||
                   is_any_own([&](const Interface& one) { return one.address == place.address; });
        });
    const auto distance = [&](const Listening& place) {
        const bool is_on_own_subnet =
            is_any_own([&](const Interface& one) { return one.address.shares_prefix(place.address, one.prefix_bits); });
        return std::tuple(!place.address.is_loopback(), !is_on_own_subnet, place.address.is_v6());
    };
    std::stable_sort(places.begin(), places.end(),
                     [&](const Listening& one, const Listening& other) { return distance(one) < distance(other); });
    return places;
}

} // namespace tutti::os
