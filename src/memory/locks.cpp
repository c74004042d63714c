#include "memory/locks.hpp"

#include "bootstrap/job.hpp"
#include "engine/endpoint.hpp"

namespace tutti::memory {

void LockTable::release(EpochLock& lock, LockMode mode) const {
    if (!lock.release(mode))
        return;
    for (const Locks& part : all)
        if (part.awaited > 0)
            engine::Endpoint::get().peer(part.owner).wake();
}

LockRequest::LockRequest(const LockTable& table, EpochLock& lock, LockMode mode)
    : lock_(lock), mode_(mode), ticket_(lock.request(mode)) {
    if (is_granted())
        return;
    waiter_ = table.own;
    if (waiter_->owner == ProcessName{})
        waiter_->owner = bootstrap::Job::current().self();
    ++waiter_->awaited;
}

LockRequest::~LockRequest() {
    if (waiter_)
        --waiter_->awaited;
}

} // namespace tutti::memory
