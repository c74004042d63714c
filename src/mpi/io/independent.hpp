#pragma once

#include "mpi/io/file_range.hpp"
#include "mpi/io/storage/file_thread.hpp"
#include "mpi/io/storage/range_lock.hpp"
#include "mpi/io/tuning.hpp"

namespace tutti::mpi::io {

enum class Direction : Count { read, write };

/// A file, and how it is to be accessed.
struct Target {
    Storage& storage;
    Locks& locks;
    Tuning tuning;
    bool is_atomic;
    /// Null for a blocking access.
    FileThread* thread = nullptr;
};

/// Moves data between memory and a region of the same size, with no other process's help, outside the engine's lock.
/// Gives the bytes moved, which are fewer only if a read meets the end of the file.
Count transfer_alone(const Target& target, Direction direction, const FileRange& region, const Buffer& memory);

/// The same, on the target's thread if it has one and the transfer may be slow.
engine::Task transfer_as_task(const Target& target, Direction direction, FileRange region, Buffer memory, Count& moved);

} // namespace tutti::mpi::io
