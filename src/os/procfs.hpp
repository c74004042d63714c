#pragma once

#include "base/address_range.hpp"

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What /proc tells. Where it cannot be read, each answer is empty, 0 or false.
namespace tutti::os {

std::vector<pid_t> list_processes();
pid_t parent_of(pid_t process);
std::vector<std::string> command_line_of(pid_t process);
/// As it was when its program started.
std::vector<std::string> environment_of(pid_t process);
/// The kernel's short name for its program.
std::string program_name_of(pid_t process);
/// Whether its standard input is a pipe other than this process's, or it has a named pipe open for reading.
bool reads_own_pipe(pid_t process);
/// A text that changes whenever it computes, reads or writes.
std::string activity_of(pid_t process);
/// By a signal or by a debugger.
bool is_stopped(pid_t process);
/// Whether it has a handler for a signal below 32.
bool catches_signal(pid_t process, int signal);

/// This process's. The one that the listing took is among them.
std::vector<int> open_descriptors();
/// One for each thread of this process.
std::vector<std::string> thread_names();

/// This process's whole mappings that hold these addresses, if all are writable, private and anonymous.
AddressRange anonymous_mappings_around(AddressRange addresses);

/// The same for all processes under one running kernel.
std::string boot_id();
/// Tells this process's namespace of a kind, such as "net", from the kernel's others.
std::uint64_t namespace_id(std::string_view kind);

} // namespace tutti::os
