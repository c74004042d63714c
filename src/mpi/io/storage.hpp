#pragma once

#include "base/numbers.hpp"
#include "os/descriptor.hpp"

#include <cstddef>
#include <mutex>
#include <span>

namespace tutti::mpi::io {

/// A file name without ROMIO's prefix for a kind of file system, such as "ufs:".
std::string path_of(std::string_view name);
void remove_file(const std::string& path);

/// One process's descriptor of a file. A failure throws the error class of its cause. Any call may be slow and none
/// touches the core's objects, so callers hold an engine::Unlocked.
class Storage {
public:
    /// `flags` and `permissions` are those of open(2).
    void open(const std::string& path, int flags, int permissions);
    /// Some file systems tell only now that a write failed.
    void close();

    /// Whether the file lies in this kernel's page cache alone, where calls and locks are cheap.
    bool is_local() const { return is_local_; }
    bool is_readable() const { return is_readable_; }

    /// Gives the bytes read, which are fewer than asked only at the end of the file.
    Count read(Count position, std::span<std::byte> into) const;
    /// Writes all of it, or throws.
    void write(Count position, std::span<const std::byte> data) const;

    Count size() const;
    void resize(Count bytes) const;
    void preallocate(Count bytes) const;
    void sync() const;

private:
    friend class RangeLock;

    [[noreturn]] void fail_to(const char* action) const;

    os::Descriptor file_;
    std::string path_;
    bool is_local_ = false;
    bool is_readable_ = false;
    /// The kernel's locks belong to the descriptor, so its threads take turns at them.
    std::mutex locker_;
};

/// A lock on some of a file's bytes, which the kernel lifts if the holder dies. A holder never waits for a message.
class RangeLock {
public:
    enum class Kind { shared, exclusive };

    RangeLock(Storage& storage, Count low, Count high, Kind kind);
    RangeLock(const RangeLock&) = delete;
    RangeLock& operator=(const RangeLock&) = delete;
    ~RangeLock();

    /// False if the file system has no locks, or the program itself holds one there.
    bool is_held() const { return is_held_; }
    /// Throws if the file system has no locks.
    void require() const;

private:
    Storage& storage_;
    std::lock_guard<std::mutex> turn_;
    bool is_held_ = false;
    int refusal_ = 0;
};

} // namespace tutti::mpi::io
