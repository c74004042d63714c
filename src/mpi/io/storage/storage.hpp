#pragma once

#include "base/numbers.hpp"
#include "mpi/io/storage/file_system.hpp"
#include "os/descriptor.hpp"

#include <atomic>
#include <cstddef>
#include <span>

namespace tutti::mpi::io {

/// A file name without ROMIO's prefix for a kind of file system, such as "ufs:".
std::string path_of(std::string_view name);
void remove_file(const std::string& path);

/// How data gets to and from a file.
enum class Route {
    /// Through a cache that needs no care.
    cached,
    /// Round an incoherent cache, with O_DIRECT. An NFS client then sends the very bytes, and asks for no alignment.
    direct,
    /// Through an incoherent cache, for want of that. An access locks its pages, drops the cache, and syncs its writes.
    write_through,
};

/// Thrown by a read or a write on the direct route, if the file system wants it aligned. The route has then changed,
/// and the access must begin again.
struct DirectRefused : std::exception {};

/// One process's descriptor of a file. A failure throws the error class of its cause. Any call may be slow and none
/// touches the core's objects, so callers hold an engine::Unlocked.
class Storage {
public:
    /// `flags` and `permissions` are those of open(2).
    void open(const std::string& path, int flags, int permissions);
    /// Some file systems tell only now that a write failed.
    void close();

    bool is_local() const { return caching_ == Caching::local; }
    bool is_readable() const { return is_readable_; }
    /// Whether this process has changed the file since it last synced it.
    bool is_dirty() const { return is_dirty_; }
    /// An access asks once, since another thread's may change the answer.
    Route route() const { return route_; }
    int descriptor(Route route) const { return (route == Route::direct ? direct_ : file_).get(); }

    /// Gives the bytes read, which are fewer than asked only at the end of the file.
    Count read(Route route, Count position, std::span<std::byte> into);
    /// Precedes any write that ends at `end`. Throws if that is past `ulimit -f`, where the kernel would send SIGXFSZ.
    void require_room(Count end) const;
    /// Writes all of it, or throws.
    void write(Route route, Count position, std::span<const std::byte> data);

    Count size() const;
    void resize(Count bytes);
    /// False if the file system has no call for it.
    bool preallocate(Count bytes);
    void sync();
    void drop_cache() const;

    /// Throws for errno: "cannot <action> <the file>".
    [[noreturn]] void fail_to(const char* action) const;

private:
    void open_direct();
    void require_room_to_grow(Count bytes) const;
    [[noreturn]] void fail_on_route(Route route, const char* action);

    os::Descriptor file_;
    /// Beside the other, because closing that would lift the program's own locks on the file.
    os::Descriptor direct_;
    std::string path_;
    Caching caching_ = Caching::coherent;
    bool is_regular_ = false;
    bool is_readable_ = false;
    std::atomic<Route> route_ = Route::cached;
    std::atomic<bool> has_written_directly_ = false;
    std::atomic<bool> is_dirty_ = false;
};

} // namespace tutti::mpi::io
