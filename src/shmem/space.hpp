#pragma once

#include "rma/region.hpp"

namespace tutti::shmem {

/// The memory behind one segment.
struct Block {
    std::byte* base = nullptr;
    Count size = 0;
    /// For each PE: where its counterpart is mapped here, if it is, and the address that it has there.
    std::vector<std::byte*> views;
    std::vector<Count> homes;
    std::unique_ptr<rma::NodeBlock> shared;
};

/// The symmetric address space: keeps `addresses`, and the message path to the PEs that have no view there.
class Space {
public:
    /// Collective.
    Space(coll::CollectiveGroup& world, engine::ContextId id, bool can_share_statics);
    /// Collective. Afterwards nothing is symmetric.
    void close();

    coll::CollectiveGroup& world() const { return world_; }
    /// Whether loads and stores reach that PE.
    bool is_near(int pe) const;
    /// Whether near PEs reach each other's variables in that way too, and not only the heap.
    bool shares_statics() const { return shares_statics_; }

    /// Collective. Makes a block of fresh shared memory; if one PE cannot, all throw ErrorClass::no_mem.
    Block allocate(Count bytes, Count alignment) const;
    /// Collective. Tells the others that this PE's `bytes` of the block lie at `base`. The shortest size counts.
    void publish(Block& block, std::byte* base, Count bytes) const;
    bool has_room() const;
    /// If so, pages must not be given back: an adapter would go on using the old ones.
    bool is_pinned() const { return region_ && region_->is_pinned(); }
    /// Collective. The block must last until close(). Others may use it after the next barrier.
    void add(const Block& block);

    /// Only if `addresses` uses messages.
    rma::Region& region() { return *region_; }
    /// An address's offset in that PE's part of the region. The `bytes` there must have been checked.
    Count offset_of(const void* address, int pe) const;
    void flush();

private:
    coll::CollectiveGroup& world_;
    Count direct_ranks_;
    bool shares_statics_;
    std::vector<const Block*> blocks_;
    std::unique_ptr<rma::Region> region_;
};

[[noreturn]] void fail_as_not_symmetric(const void* address, std::size_t bytes, const char* role);
void require_pe(int pe, int count);

} // namespace tutti::shmem
