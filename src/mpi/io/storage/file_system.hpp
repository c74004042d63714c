#pragma once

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

/// For a regular file.
Caching caching_of(int descriptor);

/// Has the client ask its server about a file, so that the size and the names that it has cached are today's.
void revalidate(int descriptor);
/// The same for each directory on the way to a file, which another client may have made, removed or replaced.
void revalidate_path(const std::string& path);

} // namespace tutti::mpi::io
