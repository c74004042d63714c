#include "mpi/io/storage.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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

bool is_on_local_file_system(int descriptor) {
    constexpr std::uint32_t zfs = 0x2fc12fc1;
    constexpr std::array<std::uint32_t, 7> local{EXT4_SUPER_MAGIC,
                                                 XFS_SUPER_MAGIC,
                                                 BTRFS_SUPER_MAGIC,
                                                 F2FS_SUPER_MAGIC,
                                                 TMPFS_MAGIC,
                                                 OVERLAYFS_SUPER_MAGIC,
                                                 zfs};
    struct statfs about {};
    return ::fstatfs(descriptor, &about) == 0 &&
           std::find(local.begin(), local.end(), static_cast<std::uint32_t>(about.f_type)) != local.end();
}

struct flock range(short type, Count low, Count length) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = low, .l_len = length, .l_pid = 0};
}

} // namespace

std::string path_of(std::string_view name) {
    for (const std::string_view prefix : {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:", "pvfs2:", "beegfs:"})
        if (name.starts_with(prefix))
            return std::string(name.substr(prefix.size()));
    return std::string(name);
}

void remove_file(const std::string& path) {
    if (::unlink(path.c_str()) != 0)
        fail_on(path, "delete");
}

void Storage::open(const std::string& path, int flags, int permissions) {
    path_ = path;
    const auto try_open = [&](int with) {
        file_ = os::Descriptor(despite_signals([&] { return ::open(path.c_str(), with | O_CLOEXEC, permissions); }));
        is_readable_ = (with & O_ACCMODE) != O_WRONLY;
        return static_cast<bool>(file_);
    };
    // Sieving reads what it is about to write, if the file's permissions let it.
    const bool is_write_only = (flags & O_ACCMODE) == O_WRONLY;
    if (!(is_write_only && try_open((flags & ~O_ACCMODE) | O_RDWR)) && !try_open(flags))
        fail_to("open");
    // A program whose standard streams are closed must not print into the file.
    if (file_.get() <= STDERR_FILENO)
        file_ = file_.duplicate();

    struct stat about {};
    if (::fstat(file_.get(), &about) != 0)
        fail_to("examine");
    if (S_ISDIR(about.st_mode))
        fail(ErrorClass::bad_file, "cannot open \"{}\": it is a directory", path);
    is_local_ = S_ISREG(about.st_mode) && is_on_local_file_system(file_.get());
}

void Storage::close() {
    if (::close(file_.release()) != 0 && errno != EINTR)
        fail_to("close");
}

Count Storage::read(Count position, std::span<std::byte> into) const {
    Count done = 0;
    while (done < std::ssize(into)) {
        const Count got =
            despite_signals([&] { return ::pread(file_.get(), &into[done], into.size() - done, position + done); });
        if (got < 0)
            fail_to("read");
        if (got == 0)
            break;
        done += got;
    }
    return done;
}

void Storage::write(Count position, std::span<const std::byte> data) const {
    for (Count done = 0; done < std::ssize(data);) {
        const Count put =
            despite_signals([&] { return ::pwrite(file_.get(), &data[done], data.size() - done, position + done); });
        if (put == 0)
            errno = ENOSPC;
        if (put <= 0)
            fail_to("write");
        done += put;
    }
}

// Unlike fstat, this also knows the size of a block device. No other call uses the descriptor's offset.
Count Storage::size() const {
    const Count end = ::lseek(file_.get(), 0, SEEK_END);
    if (end < 0)
        fail_to("find the size of");
    return end;
}

void Storage::resize(Count bytes) const {
    if (despite_signals([&] { return ::ftruncate(file_.get(), bytes); }) != 0)
        fail_to("resize");
}

void Storage::preallocate(Count bytes) const {
    const auto allocate = [&] {
        errno = ::posix_fallocate(file_.get(), 0, bytes);
        return errno == 0 ? 0 : -1;
    };
    if (bytes > 0 && despite_signals(allocate) != 0)
        fail_to("allocate space for");
}

void Storage::sync() const {
    // EINVAL is the answer of a device that stores nothing.
    if (despite_signals([&] { return ::fdatasync(file_.get()); }) != 0 && errno != EINVAL)
        fail_to("sync");
}

void Storage::fail_to(const char* action) const {
    fail_on(path_, action);
}

RangeLock::RangeLock(Storage& storage, Count low, Count high, Kind kind) : storage_(storage), turn_(storage.locker_) {
    const int file = storage.file_.get();
    const struct flock wanted =
        range(kind == Kind::shared && storage.is_readable_ ? F_RDLCK : F_WRLCK, low, high - low);
    is_held_ = ::fcntl(file, F_OFD_SETLK, &wanted) == 0;
    if (!is_held_ && (errno == EAGAIN || errno == EACCES)) {
        // To wait for the program's own lock would be to wait for ever.
        struct flock holder = wanted;
        if (::fcntl(file, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK && holder.l_pid == ::getpid())
            return;
        is_held_ = despite_signals([&] { return ::fcntl(file, F_OFD_SETLKW, &wanted); }) == 0;
    }
    refusal_ = is_held_ ? 0 : errno;
}

RangeLock::~RangeLock() {
    const struct flock everything = range(F_UNLCK, 0, 0);
    if (is_held_)
        ::fcntl(storage_.file_.get(), F_OFD_SETLK, &everything);
}

void RangeLock::require() const {
    errno = refusal_;
    if (refusal_ != 0)
        storage_.fail_to("keep atomic mode without locks on");
}

} // namespace tutti::mpi::io
