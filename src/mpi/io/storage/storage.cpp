#include "mpi/io/storage/storage.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace tutti::mpi::io {
namespace {

ErrorClass class_of_errno(int number) {
    switch (number) {
    case ENOENT:
        return ErrorClass::no_such_file;
    case EEXIST:
        return ErrorClass::file_exists;
    case EACCES:
    case EPERM:
        return ErrorClass::access;
    case EROFS:
        return ErrorClass::read_only;
    case ENOSPC:
    case EFBIG:
        return ErrorClass::no_space;
    case EDQUOT:
        return ErrorClass::quota;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return ErrorClass::bad_file;
    case EBUSY:
    case ETXTBSY:
        return ErrorClass::file_in_use;
    case ENOMEM:
        return ErrorClass::no_mem;
    default:
        return ErrorClass::io;
    }
}

[[noreturn]] void fail_on(const std::string& path, const char* action) {
    const int number = errno;
    const std::string what = fmt::format("cannot {} \"{}\"", action, path);
    errno = number;
    fail_with_errno(class_of_errno(number), what);
}

template <typename SystemCall>
auto despite_signals(SystemCall call) {
    auto result = call();
    while (result < 0 && errno == EINTR)
        result = call();
    return result;
}

os::Descriptor open_descriptor(const std::string& path, int flags, int permissions) {
    os::Descriptor file(despite_signals([&] { return ::open(path.c_str(), flags | O_CLOEXEC, permissions); }));
    // A program whose standard streams are closed must not print into the file.
    return file && file.get() <= STDERR_FILENO ? file.duplicate() : std::move(file);
}

} // namespace

std::string path_of(std::string_view name) {
    for (const std::string_view prefix : {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:", "pvfs2:", "beegfs:"})
        if (name.starts_with(prefix))
            return std::string(name.substr(prefix.size()));
    return std::string(name);
}

void remove_file(const std::string& path) {
    revalidate_path(path);
    if (::unlink(path.c_str()) != 0)
        fail_on(path, "delete");
}

void Storage::open(const std::string& path, int flags, int permissions) {
    path_ = path;
    revalidate_path(path);
    const auto try_open = [&](int with) {
        file_ = open_descriptor(path, with, permissions);
        is_readable_ = (with & O_ACCMODE) != O_WRONLY;
        return static_cast<bool>(file_);
    };
    // Only a readable file can be mapped.
    const bool is_write_only = (flags & O_ACCMODE) == O_WRONLY;
    if (!(is_write_only && try_open((flags & ~O_ACCMODE) | O_RDWR)) && !try_open(flags))
        fail_to("open");

    struct stat about {};
    if (::fstat(file_.get(), &about) != 0)
        fail_to("examine");
    if (S_ISDIR(about.st_mode))
        fail(ErrorClass::bad_file, "cannot open \"{}\": it is a directory", path);
    is_regular_ = S_ISREG(about.st_mode);
    if (is_regular_)
        caching_ = caching_of(file_.get());
    if (caching_ == Caching::incoherent)
        open_direct();
}

// CIFS and BeeGFS look at O_DIRECT only when a file is opened, so F_SETFL would not do.
void Storage::open_direct() {
    direct_ = open_descriptor(path_, (::fcntl(file_.get(), F_GETFL) & O_ACCMODE) | O_DIRECT, 0);
    route_ = direct_ ? Route::direct : Route::write_through;
    // Reading ahead would cache pages that no lock covers.
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_RANDOM);
}

void Storage::close() {
    for (os::Descriptor* each : {&direct_, &file_})
        if (*each && ::close(each->release()) != 0 && errno != EINTR)
            fail_to("close");
}

Count Storage::read(Route route, Count position, std::span<std::byte> into) {
    Count done = 0;
    // FUSE ends even a direct read at the size that it has cached.
    bool is_size_stale = route == Route::direct;
    while (done < std::ssize(into)) {
        const Count got = despite_signals(
            [&] { return ::pread(descriptor(route), &into[done], into.size() - done, position + done); });
        if (got < 0)
            fail_on_route(route, "read");
        if (got == 0 && (!std::exchange(is_size_stale, false) || size() <= position + done))
            break;
        done += got;
    }
    return done;
}

void Storage::require_room(Count end) const {
    rlimit limit{};
    if (is_regular_ && ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::cmp_greater(end, limit.rlim_cur))
        fail(ErrorClass::no_space, "\"{}\" cannot reach {} bytes: the limit on file size (ulimit -f) is {} bytes",
             path_, end, limit.rlim_cur);
}

void Storage::require_room_to_grow(Count bytes) const {
    // This also renews the cached size. NFS does not send a truncation to the size that it believes the file has.
    if (bytes > size())
        require_room(bytes);
}

void Storage::write(Route route, Count position, std::span<const std::byte> data) {
    is_dirty_ = true;
    for (Count done = 0; done < std::ssize(data);) {
        // The first byte goes alone, so that a file system that wants alignment refuses every process at once. A direct
        // write that happened to be aligned would hold no lock against another process's write of the whole page.
        const std::size_t length = route == Route::direct && !has_written_directly_ ? 1 : data.size() - done;
        const Count put =
            despite_signals([&] { return ::pwrite(descriptor(route), &data[done], length, position + done); });
        if (put == 0)
            errno = ENOSPC;
        if (put <= 0)
            fail_on_route(route, "write");
        if (route == Route::direct)
            has_written_directly_ = true;
        done += put;
    }
}

// Unlike fstat, lseek also knows the size of a block device. No other call uses the descriptor's offset.
Count Storage::size() const {
    if (caching_ == Caching::incoherent)
        revalidate(file_.get());
    const Count end = ::lseek(file_.get(), 0, SEEK_END);
    if (end < 0)
        fail_to("find the size of");
    return end;
}

void Storage::resize(Count bytes) {
    require_room_to_grow(bytes);
    is_dirty_ = true;
    if (despite_signals([&] { return ::ftruncate(file_.get(), bytes); }) != 0)
        fail_to("resize");
}

// Not posix_fallocate, whose stand-in for a missing call writes zeros wherever the cache shows some.
bool Storage::preallocate(Count bytes) {
    require_room_to_grow(bytes);
    is_dirty_ = true;
    if (bytes == 0 || despite_signals([&] { return ::fallocate(file_.get(), 0, 0, bytes); }) == 0)
        return true;
    if (errno != EOPNOTSUPP)
        fail_to("allocate space for");
    return false;
}

void Storage::sync() {
    is_dirty_ = false;
    // A FUSE server may hold back writes for each descriptor. EINVAL is the answer of a device that stores nothing.
    if (despite_signals([&] { return ::fdatasync(descriptor(route_)); }) != 0 && errno != EINVAL)
        fail_to("sync");
}

void Storage::drop_cache() const {
    revalidate(file_.get());
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
}

void Storage::fail_to(const char* action) const {
    fail_on(path_, action);
}

void Storage::fail_on_route(Route route, const char* action) {
    if (route != Route::direct || errno != EINVAL)
        fail_to(action);
    route_ = Route::write_through;
    throw DirectRefused();
}

} // namespace tutti::mpi::io
