#include "mpi/window/epochs.hpp"

#include "base/error.hpp"
#include "mpi/check/report.hpp"

namespace tutti::mpi {

void Epochs::fence(bool opens_epoch) {
    if (access_ != Access::fence)
        require_no_access();
    require_no_exposure();
    access_ = opens_epoch ? Access::fence : Access::none;
    has_operations_ = false;
}

void Epochs::post() {
    require_no_exposure();
    is_exposed_ = true;
}

void Epochs::start(std::vector<int> targets) {
    require_no_access();
    access_ = Access::start;
    started_ = std::move(targets);
    for (const int rank : started_)
        is_open_[rank] = true;
}

std::vector<int> Epochs::complete() {
    if (access_ != Access::start)
        fail(ErrorClass::rma_sync, "no MPI_Win_start is in force: {}", describe_access());
    access_ = Access::none;
    for (const int rank : started_)
        is_open_[rank] = false;
    return std::exchange(started_, {});
}

void Epochs::lock(int rank) {
    if (access_ != Access::locks)
        require_no_access();
    if (is_open_[rank])
        fail(ErrorClass::rma_sync, "this process has already locked rank {}", rank);
    access_ = Access::locks;
    is_open_[rank] = true;
    ++locks_;
}

void Epochs::unlock(int rank) {
    if (access_ != Access::locks || !is_open_[rank])
        fail(ErrorClass::rma_sync, "no MPI_Win_lock of rank {} is in force: {}", rank, describe_access());
    is_open_[rank] = false;
    if (--locks_ == 0)
        access_ = Access::none;
}

void Epochs::lock_all() {
    require_no_access();
    access_ = Access::lock_all;
}

void Epochs::unlock_all() {
    if (access_ != Access::lock_all)
        fail(ErrorClass::rma_sync, "no MPI_Win_lock_all is in force: {}", describe_access());
    access_ = Access::none;
}

void Epochs::require_exposure() const {
    if (!is_exposed_)
        fail(ErrorClass::rma_sync, "no MPI_Win_post is in force");
}

void Epochs::require_no_exposure() const {
    if (is_exposed_)
        fail(ErrorClass::rma_sync, "an MPI_Win_post is in force; call MPI_Win_wait first");
}

void Epochs::require_no_access() const {
    if (access_ != Access::none && (access_ != Access::fence || has_operations_))
        fail(ErrorClass::rma_sync, "{}; close it first", describe_access());
}

void Epochs::require_closed() const {
    require_no_access();
    require_no_exposure();
}

const char* Epochs::describe_access() const {
    switch (access_) {
    case Access::start:
        return "the window has an epoch open by MPI_Win_start";
    case Access::locks:
        return "the window has an epoch open by MPI_Win_lock";
    case Access::fence:
        return "the window has an epoch open by MPI_Win_fence";
    case Access::lock_all:
        return "the window has an epoch open by MPI_Win_lock_all";
    default:
        return "the window has no epoch open";
    }
}

void Epochs::reject_target(int rank) const {
    check::reject_outside_epoch(
        fmt::format("no fence, start or lock gives access to rank {}: {}", rank, describe_access()));
}

void Epochs::reject_passive_call() const {
    check::reject_outside_epoch(
        fmt::format("this call needs MPI_Win_lock or MPI_Win_lock_all, but {}", describe_access()));
}

} // namespace tutti::mpi
