#include "shmem/space.hpp"

#include "coll/blocking.hpp"
#include "engine/runtime.hpp"
#include "runtime/job.hpp"
#include "shmem/api.hpp"

namespace tutti::shmem {

constinit AddressMap addresses{};

Space::Space(coll::CollectiveGroup& world, engine::ContextId id, bool can_share_statics)
    : world_(world), direct_ranks_(coll::broadcast_value(world, rma::direct_ranks_setting(), 0)) {
    const bool may_be_near = direct_ranks_ > 1 && world.size() > 1;
    shares_statics_ = may_be_near && can_share_statics;
    addresses.mixes_paths = may_be_near && !can_share_statics;
    addresses.pe_count = world.size();
    addresses.own_pe = world.rank();
    addresses.uses_messages = addresses.mixes_paths || direct_ranks_ < world.size() ||
                              !engine::current_runtime().shares_arena(world.members());
    addresses.must_poll = addresses.uses_messages || runtime::Job::current().is_oversubscribed();
    if (addresses.uses_messages) {
        region_ = std::make_unique<rma::Region>(
            world, id, rma::Offer{.storage = rma::Storage::attached, .updates_only_words = true});
        addresses.mixes_paths |= region_->has_native_access();
        addresses.leaves_words_to_adapters = region_->leaves_words_to_adapters();
        region_->serve_in_background();
    }
}

void Space::close() {
    if (region_)
        region_->close();
    addresses.segment_count = 0;
    addresses.uses_messages = addresses.mixes_paths = addresses.leaves_words_to_adapters = false;
}

bool Space::is_near(int pe) const {
    return pe / direct_ranks_ == world_.rank() / direct_ranks_ && rma::is_on_this_node(world_.members()[pe]);
}

Block Space::allocate(Count bytes, Count alignment) const {
    Block block;
    block.shared =
        std::make_unique<rma::NodeBlock>(world_, coll::allgather_value(world_, rma::Demand{bytes, alignment}));
    block.views.resize(world_.size());
    for (const rma::NodeBlock::Share& share : block.shared->shares())
        if (is_near(share.rank))
            block.views[share.rank] = share.base;
    publish(block, block.views[world_.rank()], bytes);
    return block;
}

void Space::publish(Block& block, std::byte* base, Count bytes) const {
    block.base = base;
    block.size = bytes;
    block.views.resize(world_.size());
    block.views[world_.rank()] = base;
    block.homes.clear();
    for (const auto& [home, size] : coll::allgather_value(world_, std::array{reinterpret_cast<Count>(base), bytes})) {
        block.homes.push_back(home);
        block.size = std::min(block.size, size);
    }
}

bool Space::has_room() const {
    return blocks_.size() < addresses.segments.size();
}

void Space::add(const Block& block) {
    if (region_) {
        region_->attach(block.base, block.size);
        region_->expose(world_, reinterpret_cast<Count>(block.base), block.size);
    }
    addresses.segments.at(blocks_.size()) = {reinterpret_cast<std::uintptr_t>(block.base),
                                             static_cast<std::size_t>(block.size), block.views.data()};
    blocks_.push_back(&block);
    addresses.segment_count.store(blocks_.size(), std::memory_order_release);
}

Count Space::offset_of(const void* address, int pe) const {
    const Segment* segment = addresses.find(address, 0);
    return blocks_[segment - addresses.segments.data()]->homes[pe] + static_cast<Count>(segment->offset_of(address));
}

void Space::flush() {
    if (region_)
        region_->flush_all();
}

void fail_as_not_symmetric(const void* address, std::size_t bytes, const char* role) {
    if (addresses.find(address, 0))
        fail(ErrorClass::rma_range, "the {}, {} bytes at {}, runs past the end of symmetric memory", role, bytes,
             address);
    fail(ErrorClass::rma_range,
         "the {} at {} is not symmetric: it must come from shmem_malloc, or be a writable global or static variable "
         "of the executable",
         role, address);
}

void require_pe(int pe, int count) {
    if (pe < 0 || pe >= count)
        fail(ErrorClass::rank, "PE {} is out of range: the PEs are 0 to {}", pe, count - 1);
}

} // namespace tutti::shmem
