#include "mpi/io/storage/range_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tutti::mpi::io {
namespace {

bool unlock_in_kernel(int descriptor) {
    const struct flock everything { .l_type = F_UNLCK, .l_whence = SEEK_SET };
    return ::fcntl(descriptor, F_OFD_SETLK, &everything) == 0;
}

/// False, with errno set, if the file system refuses.
bool lock_in_kernel(int descriptor, const LockedRange& range, bool is_local) {
    const struct flock wanted {
        .l_type = range.is_exclusive ? short{F_WRLCK} : short{F_RDLCK}, .l_whence = SEEK_SET, .l_start = range.low,
        .l_len = range.high - range.low
    };
    if (::fcntl(descriptor, F_OFD_SETLK, &wanted) == 0)
        return true;
    if (errno != EAGAIN && errno != EACCES)
        return false;
    // To wait for the program's own lock would be to wait for ever.
    struct flock holder = wanted;
    if (::fcntl(descriptor, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK && holder.l_pid == ::getpid())
        return true;
    // An NFSv3 server grants a blocked request by calling the client back. Where that call is lost, as behind a
    // firewall, the kernel asks again only every 30 s.
    constexpr useconds_t longest_nap = 20'000;
    for (useconds_t nap = 100; ::fcntl(descriptor, is_local ? F_OFD_SETLKW : F_OFD_SETLK, &wanted) != 0;) {
        if (errno != EINTR && errno != EAGAIN && errno != EACCES)
            return false;
        ::usleep(std::exchange(nap, std::min(2 * nap, longest_nap)));
    }
    return true;
}

} // namespace

bool has_kernel_locks(const Storage& storage) {
    return unlock_in_kernel(storage.descriptor(Route::cached));
}

RangeLock::RangeLock(Locks& locks, Route route, const LockedRange& range)
    : locks_(locks), turn_(locks.turn), descriptor_(locks.storage.descriptor(route)) {
    if (locks.in_registry)
        locks.in_registry->acquire(range);
    if (!lock_in_kernel(descriptor_, range, locks.storage.is_local()) && locks.needs_kernel)
        locks.storage.fail_to("lock");
}

RangeLock::~RangeLock() {
    unlock_in_kernel(descriptor_);
    if (locks_.in_registry)
        locks_.in_registry->release();
}

} // namespace tutti::mpi::io
