#include "rma/region.hpp"

#include "base/settings.hpp"
#include "coll/blocking.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "engine/transport_choice.hpp"

#include <algorithm>

namespace tutti::rma {
namespace {

/// What every member learns of each.
struct Card {
    Demand demand;
    Count unit;
    Count direct_ranks;
};

/// In all regions.
constinit Count locks_held = 0;

Nesting count_lock() {
    return locks_held++ > 0 ? Nesting::nested : Nesting::outermost;
}

} // namespace

Count direct_ranks_setting() {
    if (!engine::TransportChoice::parse(settings().transports).uses_shared_memory)
        return 1;
    return settings().direct_ranks > 0 ? settings().direct_ranks : INT32_MAX;
}

Region::Region(coll::CollectiveGroup& parent, engine::ContextId id, const Offer& offer)
    : parts_(parent.size()), size_(parent.size()), storage_(offer.storage), group_(&parent.members(), mix(id, 0)),
      context_(id) {
    // A lock or a request may have died with any member, so one failure ends the whole region.
    context_->depend_on(members());
    const std::vector<Card> cards = allgather_value(parent, Card{offer.demand, offer.unit, direct_ranks_setting()});
    std::vector<Demand> demands;
    for (int rank = 0; rank < size_; ++rank) {
        parts_[rank].size = cards[rank].demand.size;
        parts_[rank].unit = cards[rank].unit;
        demands.push_back(cards[rank].demand);
    }

    home_.rank = parent.rank();
    Part& own = parts_[home_.rank];
    if (storage_ == Storage::allocated || storage_ == Storage::shared) {
        allocate(parent, demands, cards.front().direct_ranks);
    } else {
        private_locks_ = std::make_unique<Locks>();
        own.base = offer.base;
        own.locks = private_locks_.get();
        home_.locks.all = {own.locks, 1};
    }
    home_.base = own.base;
    home_.locks.own = own.locks;
    if (own.size > 0)
        home_.ranges.add(0, own.size);
    // Reach is mutual: whoever this process needs messages for needs them too.
    if (std::any_of(parts_.begin(), parts_.end(), [](const Part& part) { return !part.locks; }))
        target_.emplace(home_, *context_, members());
}

void Region::allocate(coll::CollectiveGroup& parent, std::span<const Demand> demands, Count direct_ranks) {
    if (storage_ == Storage::shared)
        for (int rank = 0; rank < size_; ++rank)
            if (!is_on_this_node(members()[rank]))
                fail(ErrorClass::rma_shared, "rank {} runs on another node; split with MPI_COMM_TYPE_SHARED", rank);
    block_.emplace(parent, demands);
    home_.locks.all = block_->locks();
    for (const NodeBlock::Share& share : block_->shares()) {
        const bool is_direct = share.rank / direct_ranks == home_.rank / direct_ranks;
        parts_[share.rank].locks = is_direct ? share.locks : nullptr;
        parts_[share.rank].base = is_direct || storage_ == Storage::shared ? share.base : nullptr;
    }
}

void Region::close() {
    try {
        barrier();
    } catch (const Error&) {
        if (!is_broken())
            throw;
        for (const int rank : linked_)
            parts_[rank].link->wait_for_end();
        if (block_)
            block_->leave_to_others();
    }
    size_ = 0;
    linked_.clear();
    parts_.clear();
    target_.reset();
    passive_target_.reset();
    block_.reset();
}

void Region::serve_in_background() {
    if (target_ && !passive_target_)
        passive_target_.emplace();
}

Origin& Region::link(int rank) {
    std::unique_ptr<Origin>& link = parts_[rank].link;
    if (!link) [[unlikely]] {
        link = std::make_unique<Origin>(queues(rank), refusals_);
        linked_.push_back(rank);
    }
    if (locks_on_first_use_ && !link->holds_lock())
        link->lock(LockMode::shared, count_lock());
    return *link;
}

// A flush lets other threads in, which may add links, so the loops over them go by index.
void Region::flush_all() {
    for (std::size_t index = 0; index < linked_.size(); ++index) // NOLINT(modernize-loop-convert)
        flush(linked_[index]);
    complete_stores();
}

void Region::flush_locally(int rank) {
    if (const Origin* link = parts_[rank].link.get())
        link->flush_locally();
    count_flush();
}

void Region::flush_all_locally() {
    for (std::size_t index = 0; index < linked_.size(); ++index) // NOLINT(modernize-loop-convert)
        parts_[linked_[index]].link->flush_locally();
    count_flush();
}

void Region::barrier() {
    flush_all();
    coll::barrier(group_);
}

void Region::synchronise_memory() {
    count_flush();
    fence_memory();
}

/// Programs poll memory in loops that never wait, for something that may need this process's progress, or its CPU.
void Region::poll() {
    constexpr int flushes_per_poll = 64;
    flushes_until_poll_ = target_ ? 1 : flushes_per_poll;
    engine::poll();
    require_unbroken();
}

void Region::lock(int rank, LockMode mode) {
    require_unbroken();
    Part& part = parts_[rank];
    if (!part.locks) {
        link(rank).lock(mode, count_lock());
        return flush(rank);
    }
    LockRequest request(home_.locks, part.locks->epoch, mode, count_lock());
    const auto is_held = [&] { return request.try_acquire() || (require_unbroken(), false); };
    engine::wait_until([&] { return is_held() || !request.is_patient(); }, engine::Wakeup::timeout);
    engine::wait_until(is_held);
    part.held = mode;
}

void Region::unlock(int rank) {
    release_lock(parts_[rank]);
    flush(rank);
}

void Region::lock_all() {
    for (int rank = 0; rank < size_; ++rank)
        if (parts_[rank].locks || parts_[rank].base)
            lock(rank, LockMode::shared);
    locks_on_first_use_ = true;
}

void Region::unlock_all() {
    locks_on_first_use_ = false;
    for (Part& part : parts_)
        release_lock(part);
    flush_all();
}

void Region::release_lock(Part& part) const {
    if (part.held != LockMode::none)
        home_.locks.release(part.locks->epoch, std::exchange(part.held, LockMode::none));
    else if (part.link && part.link->holds_lock())
        part.link->unlock();
    else
        return;
    --locks_held;
}

void Region::contend_for(UpdateLock& lock) const {
    const auto try_acquire = [&] { return lock.holder() == UpdateLock::nobody && lock.try_acquire(home_.rank); };
    // A holder that is running lets go within these, which is sooner than an oversubscribed wait would look again.
    for (int spins = 0; spins < 64; ++spins) {
        if (try_acquire())
            return;
        engine::relax_cpu();
    }
    engine::wait_until([&] { return try_acquire() || (require_unbroken(), false); }, engine::Wakeup::memory);
}

void Region::require_attached(const Place& place) const {
    if (!home_.ranges.cover(place))
        fail(ErrorClass::rma_range, "the {} bytes at {:#x} are not all attached to the window", place.bytes(),
             place.offset);
}

void Region::fail_for_refusals() {
    fail(ErrorClass::rma_range, "{} earlier operations named memory that their target had not attached to the window",
         std::exchange(refusals_, 0));
}

} // namespace tutti::rma
