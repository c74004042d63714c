#pragma once

#include <array>
#include <string>
#include <string_view>

/// What this installation holds, and what it finds on this machine.
namespace tutti::command {

struct Abi {
    std::string_view name;
    std::string_view makers;
    /// Its C library, under the prefix.
    std::string_view library;
};

inline constexpr std::array abis{
    Abi{"standard", "the MPI 5.0 standard ABI", "lib/libmpi_abi.so.1"},
    Abi{"openmpi", "Open MPI", "lib/tutti/openmpi/libmpi.so.40"},
    Abi{"mpich", "MPICH or Intel MPI", "lib/tutti/mpich/libmpi.so.12"},
};

/// With every link followed; empty if there is no such file.
std::string real_path(const std::string& path);
/// Empty if this installation was built without it.
std::string library_of(const Abi& abi);
/// Where a shell would find the program; empty if nowhere.
std::string find_on_path(std::string_view name);

/// Whether these libraries, which Tutti loads when it needs them, can be loaded here.
bool has_libfabric();
bool has_pmix();

} // namespace tutti::command
