#pragma once

#include "os/descriptor.hpp"

#include <array>
#include <vector>

/// Stream sockets between one user's processes on one node. Their names are abstract, so they need no file and vanish
/// with their owner. Each user has names of their own, and both ends refuse a peer of another user. None blocks.
namespace tutti::os {

/// Empty if the name is taken.
Descriptor listen_locally(std::string_view name);
/// Empty if no process of this user listens there.
Descriptor connect_locally(std::string_view name);
/// Empty if nobody is waiting.
Descriptor accept_locally(const Descriptor& listener);
/// Two that are connected to each other, and have no name.
std::array<Descriptor, 2> socket_pair();
/// What follows `prefix` in each name that is listened on.
std::vector<std::string> list_local_names(std::string_view prefix);

/// Sends what fits, with a copy of `passed` if it is open. Returns how many bytes, or -1 if the peer has gone.
long send_some(const Descriptor& socket, std::string_view bytes, const Descriptor& passed);
/// Waits until all is sent. False if the peer has gone.
bool send_all(const Descriptor& socket, std::string_view bytes);
/// Appends some of what has arrived, and keeps a passed descriptor. Returns how many bytes, or -1 if the peer has gone.
long receive_some(const Descriptor& socket, std::string& bytes, Descriptor& passed);

/// Has the kernel kill this process once the peer closes the socket, or writes to it.
void die_with_peer(const Descriptor& socket);

} // namespace tutti::os
