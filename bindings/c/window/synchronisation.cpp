#include "c/window/window.hpp"

namespace tutti::c {
namespace {

using rma::LockMode;

void check_assertions(int given, int allowed) {
    if ((given & ~allowed) != 0)
        fail(ErrorClass::assertion, "assert is {}, which holds more than the MPI_MODE_ flags of this call", given);
}

/// Whether the program leaves it to the library to exclude conflicting locks.
bool needs_locking(int assertions) {
    check_assertions(assertions, MPI_MODE_NOCHECK);
    return assertions == 0;
}

LockMode lock_mode(int lock_type) {
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        fail(ErrorClass::locktype, "lock_type is {}, but must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", lock_type);
    return lock_type == MPI_LOCK_SHARED ? LockMode::shared : LockMode::exclusive;
}

template <void (Window::*call)(int)>
[[gnu::always_inline]] inline int on_rank(int rank, MPI_Win win) {
    return guarded(win, [&](Window& window) {
        if (is_process(window, rank))
            (window.*call)(rank);
    });
}

} // namespace

int Win_fence(int assertions, MPI_Win win) {
    return guarded(win, [&](Window& window) {
        check_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
        window.fence((assertions & MPI_MODE_NOSUCCEED) == 0);
    });
}

int Win_post(MPI_Group group, int assertions, MPI_Win win) {
    return guarded(win, [&](Window& window) {
        check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
        window.post(object<mpi::Group>(group));
    });
}

int Win_start(MPI_Group group, int assertions, MPI_Win win) {
    return guarded(win, [&](Window& window) {
        check_assertions(assertions, MPI_MODE_NOCHECK);
        window.start(object<mpi::Group>(group));
    });
}

int Win_complete(MPI_Win win) {
    return guarded(win, [&](Window& window) { window.complete(); });
}

int Win_wait(MPI_Win win) {
    return guarded(win, [&](Window& window) { window.wait(); });
}

int Win_test(MPI_Win win, int* flag) {
    return guarded(win, [&](Window& window) {
        required(flag, "flag");
        *flag = window.test();
    });
}

int Win_lock(int lock_type, int rank, int assertions, MPI_Win win) {
    return guarded(win, [&](Window& window) {
        const LockMode mode = lock_mode(lock_type);
        const bool locks = needs_locking(assertions);
        if (is_process(window, rank))
            window.lock(rank, locks ? mode : LockMode::none);
    });
}

int Win_unlock(int rank, MPI_Win win) {
    return on_rank<&Window::unlock>(rank, win);
}

int Win_lock_all(int assertions, MPI_Win win) {
    return guarded(win, [&](Window& window) { window.lock_all(needs_locking(assertions)); });
}

int Win_unlock_all(MPI_Win win) {
    return guarded(win, [&](Window& window) { window.unlock_all(); });
}

int Win_flush(int rank, MPI_Win win) {
    return on_rank<&Window::flush>(rank, win);
}

int Win_flush_all(MPI_Win win) {
    return guarded(win, [&](Window& window) { window.flush_all(); });
}

int Win_flush_local(int rank, MPI_Win win) {
    return on_rank<&Window::flush_locally>(rank, win);
}

int Win_flush_local_all(MPI_Win win) {
    return guarded(win, [&](Window& window) { window.flush_all_locally(); });
}

int Win_sync(MPI_Win win) {
    return guarded(win, [&](Window& window) { window.region().synchronise_memory(); });
}

} // namespace tutti::c
