#pragma once

#include <cstdint>
#include <string>

namespace tutti::mpi::io {

/// What a file system's caches mean for processes that share a file.
enum class Caching {
    /// One page cache holds the file, so calls and locks are cheap.
    local,
    /// Each client has a cache, and the file system keeps them alike. Devices count as this.
    coherent,
    /// Each client has a cache, which may be stale and may be written back in whole pages. Whatever is unknown is this.
    incoherent,
};

// <linux/magic.h> lacks these.
inline constexpr std::uint32_t gpfs_magic = 0x47504653;
inline constexpr std::uint32_t lustre_magic = 0x0bd00bd0;

/// The kind of file system, or 0.
std::uint32_t magic_of(int descriptor);

/// For a regular file.
Caching caching_of(int descriptor);

/// Has the client ask its server about a file, so that the size and the names that it has cached are today's.
void revalidate(int descriptor);
/// The same for each directory on the way to a file, which another client may have made, removed or replaced.
void revalidate_path(const std::string& path);

} // namespace tutti::mpi::io
