#pragma once

#include "coll/collective_group.hpp"
#include "memory/shared_arena.hpp"
#include "rma/locks.hpp"

namespace tutti::rma {

/// Whether a process runs on this node, and so can map the same memory.
bool is_on_this_node(ProcessName process);

/// What one process wants allocated.
struct Demand {
    Count size = 0;
    /// A power of two.
    Count alignment = 1;
    /// Whether its part must start where the last one ends. If one process asks for that, all get it.
    bool is_contiguous = false;
};

/// One range of shared memory for each node, with the locks and then the parts of a collective group's members there.
class NodeBlock {
public:
    struct Share {
        int rank;
        std::byte* base;
        Locks* locks;
    };

    /// Collective. `demands` has every member's. If any member fails, all throw ErrorClass::no_mem.
    NodeBlock(coll::CollectiveGroup& group, std::span<const Demand> demands);

    /// The members on this node, by rank.
    const std::vector<Share>& shares() const { return shares_; }
    std::span<Locks> locks() const { return {shares_.front().locks, shares_.size()}; }
    /// Keeps the range until the job ends, since there is no telling when the other members stop using it.
    void leave_to_others() { reservation_.arena = nullptr; }

private:
    /// Gives the range back at the process that reserved it.
    struct Reservation {
        Reservation() = default;
        Reservation(const Reservation&) = delete;
        Reservation& operator=(const Reservation&) = delete;
        ~Reservation();

        memory::SharedArena* arena = nullptr;
        Count offset = 0;
        Count bytes = 0;
    };

    Reservation reservation_;
    memory::Mapping mapping_;
    std::vector<Share> shares_;
};

} // namespace tutti::rma
