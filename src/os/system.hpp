#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tutti::os {

/// The kernel's name for this host. Nothing is resolved.
std::string host_name();
/// The kind of processor, as `uname -m` has it.
std::string machine_name();
/// The bytes that one of so many processes on this host can count on: its share of the memory that the machine and
/// its cgroups have, within its own limits.
std::int64_t memory_share(int processes);
/// Bits that nobody can guess.
std::uint64_t random_bits();
std::string current_directory();
/// Each variable as NAME=VALUE.
std::vector<std::string> current_environment();
bool is_under_valgrind();

/// Where the loader's audit library lies under the prefix.
inline constexpr const char* audit_library = "/lib/tutti/libtutti_audit.so";
/// The folder that Tutti is installed in, found from the path of the program or library that holds this code.
std::string install_prefix();

} // namespace tutti::os
