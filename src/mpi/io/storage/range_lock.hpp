#pragma once

#include "mpi/io/storage/registry_lock.hpp"
#include "mpi/io/storage/storage.hpp"

#include <mutex>
#include <optional>

namespace tutti::mpi::io {

bool has_kernel_locks(const Storage& storage);

/// One process's means to lock a file.
struct Locks {
    const Storage& storage;
    /// Members that may conflict rely on one of these two. Otherwise the kernel's lock serves only against other opens.
    bool needs_kernel = false;
    std::optional<RegistryLock> in_registry;
    /// A lock belongs to the process's open file, so its threads take turns.
    std::mutex turn;
};

/// Keeps the file's other members from conflicting accesses to some bytes, and also other opens as far as the file
/// system's locks reach. It is lifted if the holder dies. A holder never waits for a message.
class RangeLock {
public:
    RangeLock(Locks& locks, Route route, const LockedRange& range);
    RangeLock(const RangeLock&) = delete;
    RangeLock& operator=(const RangeLock&) = delete;
    ~RangeLock();

private:
    Locks& locks_;
    std::lock_guard<std::mutex> turn_;
    /// CIFS enforces a lock against every other descriptor, so this is the one that the access uses.
    int descriptor_;
};

} // namespace tutti::mpi::io
