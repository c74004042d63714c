#include "rma/region.hpp"

#include "base/settings.hpp"
#include "coll/blocking.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/wait.hpp"
#include "engine/runtime.hpp"
#include "memory/kind.hpp"

#include <algorithm>

namespace tutti::rma {
namespace {

transport::Capabilities network_capabilities() {
    const transport::Transport* network = engine::main_channel().network();
    return network ? network->capabilities() : transport::Capabilities{};
}

bool has_native_access_to(Storage storage) {
    const transport::Capabilities can = network_capabilities();
    // On a node, allocated parts are mapped.
    return can.can_put || can.can_get || can.has_atomics ||
           (storage == Storage::given && engine::current_runtime().transports().uses_shared_memory);
}

/// In all regions.
constinit std::atomic<Count> locks_held = 0;

Nesting count_lock() {
    return locks_held++ > 0 ? Nesting::nested : Nesting::outermost;
}

} // namespace

Count direct_ranks_setting() {
    if (!engine::TransportChoice::parse(settings().transports).uses_shared_memory)
        return 1;
    return settings().direct_ranks > 0 ? settings().direct_ranks : INT32_MAX;
}

/// What every member learns of each.
struct Region::Card {
    Demand demand;
    Count unit;
    Count direct_ranks;
    /// 1 if it has a transport that could reach the others' parts by itself.
    Count has_native_access;
    Count has_atomics;
};

Region::Region(coll::CollectiveGroup& parent, engine::ContextId id, const Offer& offer,
               const ChooseChannel& choose_channel)
    : Region(parent, id, offer,
             allgather_value(parent, Card{offer.demand, offer.unit, direct_ranks_setting(),
                                          has_native_access_to(offer.storage) ? 1 : 0,
                                          network_capabilities().has_atomics ? 1 : 0}),
             choose_channel) {}

Region::Region(coll::CollectiveGroup& parent, engine::ContextId id, const Offer& offer, const std::vector<Card>& cards,
               const ChooseChannel& choose_channel)
    : parts_(parent.size()), size_(parent.size()), storage_(offer.storage),
      group_(&parent.members(), mix(id, 0), choose_channel()), context_(id, group_.context().channel()) {
    // A lock or a request may have died with any member, so one failure ends the whole region.
    context_->depend_on(members());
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
    if (own.size > 0) {
        home_.ranges.add(0, own.size);
        home_.is_on_gpu = memory::is_on_gpu(own.base);
    }
    // Reach is mutual: whoever this process needs messages for needs them too.
    if (std::all_of(parts_.begin(), parts_.end(), [](const Part& part) { return part.locks; }))
        return;
    target_.emplace(home_, *context_, members());
    if (std::ranges::count(cards, 1, &Card::has_native_access) > 0)
        exposures_.resize(size_);
    if (offer.updates_only_words)
        updates_ = std::ranges::count(cards, 1, &Card::has_atomics) > 0 ? Updates::words_by_adapter
                                                                        : Updates::words_by_processor;
    if (storage_ != Storage::attached)
        expose(parent, 0, own.size);
}

void Region::attach(const void* start, Count bytes) {
    home_.ranges.add(reinterpret_cast<Count>(start), bytes);
    home_.is_on_gpu |= bytes > 0 && memory::is_on_gpu(start);
}

void Region::expose(coll::CollectiveGroup& parent, Count offset, Count bytes) {
    if (exposures_.empty())
        return;
    using transport::Access;
    const auto register_with = [&](transport::Transport* transport, const void* start, Count length, Access access) {
        return !transport || length == 0 || home_.is_on_gpu
                   ? transport::RemoteAddress{}
                   : registrations_
                         .emplace_back(
                             transport->register_memory(std::span(datatype::displace(start, 0), length), access))
                         .start;
    };
    const std::byte* const start = datatype::displace(home_.base, offset);
    // A window within a node would only pin its pages for nothing.
    transport::Transport* const network =
        engine::current_runtime().shares_arena(members()) ? nullptr : channel().network();
    Exposure own{offset, bytes, register_with(&channel().shm(), start, bytes, Access::read_and_write),
                 register_with(network, start, bytes, Access::read_and_write)};
    if (network && network->capabilities().has_atomics)
        own.for_atomics = register_with(network, start, bytes, Access::atomic);
    is_pinned_ |= own.on_network || own.for_atomics;
    if (own.for_atomics && leaves_words_to_adapters())
        home_.words_of_adapter.push_back(own);
    Locks& locks = *home_.locks.own;
    if (const auto first = own.for_atomics && updates_ == Updates::under_lock
                               ? register_with(network, &locks, sizeof locks, Access::atomic)
                               : transport::RemoteAddress{}) {
        const auto address_of = [&](const Claims& claims) {
            return first + (reinterpret_cast<Count>(&claims) - reinterpret_cast<Count>(&locks));
        };
        own.update_claims = address_of(locks.update.claims);
        own.epoch_claims = address_of(locks.epoch.claims());
        locks.epoch.expose();
    }
    const std::vector<Exposure> all = allgather_value(parent, own);
    for (int rank = 0; rank < size_; ++rank)
        exposures_[rank].push_back(all[rank]);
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
        for (const int rank : origins_)
            parts_[rank].origin->wait_for_end();
        if (block_)
            block_->leave_to_others();
    }
    size_ = 0;
    origins_.clear();
    parts_.clear();
    exposures_.clear();
    home_.words_of_adapter.clear();
    registrations_.clear();
    target_.reset();
    passive_target_.reset();
    block_.reset();
}

void Region::serve_in_background() {
    if (target_ && !passive_target_)
        passive_target_.emplace();
}

Origin& Region::origin(int rank) {
    std::unique_ptr<Origin>& origin = parts_[rank].origin;
    if (!origin) [[unlikely]] {
        static const std::vector<Exposure> none;
        origin =
            std::make_unique<Origin>(queues(rank), exposures_.empty() ? none : exposures_[rank], refusals_, updates_);
        origins_.push_back(rank);
    }
    if (locks_on_first_use_ && !origin->holds_lock())
        origin->lock(LockMode::shared, count_lock());
    origin->await_claim();
    return *origin;
}

// A flush lets other threads in, which may add origins, so the loops over them go by index.
void Region::flush_all() {
    for (std::size_t index = 0; index < origins_.size(); ++index) // NOLINT(modernize-loop-convert)
        parts_[origins_[index]].origin->start_flush();
    for (std::size_t index = 0; index < origins_.size(); ++index) // NOLINT(modernize-loop-convert)
        flush(origins_[index]);
    complete_stores();
}

void Region::flush_locally(int rank) {
    if (const Origin* origin = parts_[rank].origin.get())
        origin->flush_locally();
    count_flush();
}

void Region::flush_all_locally() {
    for (std::size_t index = 0; index < origins_.size(); ++index) // NOLINT(modernize-loop-convert)
        parts_[origins_[index]].origin->flush_locally();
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
        origin(rank).lock(mode, count_lock());
        return flush(rank);
    }
    LockRequest request(home_.locks, part.locks->epoch, mode, count_lock());
    const auto is_held = [&] { return request.try_acquire() || (require_unbroken(), false); };
    engine::wait_until([&] { return is_held() || !request.is_patient(); }, engine::Wakeup::timeout);
    engine::wait_until(is_held, part.locks->epoch.is_exposed() ? engine::Wakeup::memory : engine::Wakeup::doorbell);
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
    else if (part.origin && part.origin->holds_lock())
        part.origin->unlock();
    else
        return;
    --locks_held;
}

void Region::contend_for(UpdateLock& lock) const {
    const auto try_acquire = [&] { return lock.is_worth_trying() && lock.try_acquire(); };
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
