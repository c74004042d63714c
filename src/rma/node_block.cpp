#include "rma/node_block.hpp"

#include "coll/blocking.hpp"
#include "engine/runtime.hpp"

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

namespace tutti::rma {
namespace {

/// Shared pages are found only when they are touched, and a lack of them then kills the process.
Count memory_of_node() {
    struct sysinfo system {};
    ::sysinfo(&system);
    return static_cast<Count>((system.totalram + system.totalswap) * system.mem_unit);
}

/// Where the parts lie. A part that starts afresh has pages of its own, which the system places near their first user.
/// Only its owner can tell how far it must then shift for an alignment beyond a page's, so there is room for that.
struct Arrangement {
    struct Part {
        int rank;
        Count offset;
        /// The rank whose alignment decides the shift.
        int aligner;
    };

    Arrangement(const engine::ProcessSet& members, std::span<const Demand> demands) {
        for (int rank = 0; rank < members.size(); ++rank)
            if (is_on_this_node(members[rank]))
                parts.push_back({rank, 0, rank});
        const bool is_contiguous = std::any_of(demands.begin(), demands.end(), std::mem_fn(&Demand::is_contiguous));
        const auto has_data = [&](const Part& part) { return demands[part.rank].size > 0; };
        const auto first_with_data = std::find_if(parts.begin(), parts.end() - 1, has_data);
        const Count page = ::getpagesize();
        const Count limit = memory_of_node();

        bytes = round_up(std::ssize(parts) * Count{sizeof(Locks)}, page);
        for (Part& part : parts) {
            const Demand& demand = demands[part.rank];
            const Count slack = std::clamp<Count>(demand.alignment - page, 0, limit);
            const Count size = std::min(demand.size, limit);
            part.offset = bytes;
            if (is_contiguous)
                part.aligner = first_with_data->rank;
            bytes += is_contiguous ? size : round_up(size + slack, page);
        }
        if (is_contiguous)
            bytes += std::clamp<Count>(demands[first_with_data->rank].alignment - page, 0, limit);
        fits = bytes <= limit;
    }

    const Part& of(int rank) const {
        return *std::find_if(parts.begin(), parts.end(), [&](const Part& part) { return part.rank == rank; });
    }

    std::vector<Part> parts;
    Count bytes = 0;
    bool fits = false;
};

/// Runs a step at every member and gathers the results, which are not negative. If one fails, all throw.
template <typename Step>
std::vector<Count> gather_or_fail(coll::CollectiveGroup& group, Step step) {
    constexpr Count failed = -1;
    Count own = failed;
    std::exception_ptr failure;
    try {
        own = step();
    } catch (const Error&) {
        failure = std::current_exception();
    }
    std::vector<Count> all = coll::allgather_value(group, own);
    if (failure)
        std::rethrow_exception(failure);
    if (const auto found = std::find(all.begin(), all.end(), failed); found != all.end())
        fail(ErrorClass::no_mem, "rank {} could not get the shared memory for the window", found - all.begin());
    return all;
}

} // namespace

bool is_on_this_node(ProcessName process) {
    const runtime::NodeShare* share = engine::current_runtime().job().node_share(process.job);
    return share && share->slot_of(process.rank) >= 0;
}

NodeBlock::NodeBlock(coll::CollectiveGroup& group, std::span<const Demand> demands) {
    const Arrangement arrangement(group.members(), demands);
    const int leader = arrangement.parts.front().rank;
    memory::SharedArena& arena = engine::current_runtime().job().node_share(group.members()[leader].job)->arena();

    const std::vector<Count> offsets = gather_or_fail(group, [&] {
        if (!arrangement.fits)
            fail(ErrorClass::no_mem, "the ranks of this node ask for more than its {} bytes of memory",
                 memory_of_node());
        if (group.rank() == leader) {
            reservation_.offset = arena.allocate(arrangement.bytes);
            reservation_.bytes = arrangement.bytes;
            reservation_.arena = &arena;
        }
        return reservation_.offset;
    });
    std::vector<Count> shifts;
    try {
        shifts = gather_or_fail(group, [&] {
            mapping_ = arena.map(offsets[leader], arrangement.bytes);
            const auto address = reinterpret_cast<Count>(mapping_.data() + arrangement.of(group.rank()).offset);
            return -address & (demands[group.rank()].alignment - 1);
        });
    } catch (const Error&) {
        if (group.context().is_revoked()) // The others may have succeeded.
            leave_to_others();
        throw;
    }

    auto* locks = reinterpret_cast<Locks*>(mapping_.data());
    for (const Arrangement::Part& part : arrangement.parts)
        shares_.push_back({part.rank, mapping_.data() + part.offset + shifts[part.aligner], locks++});
}

NodeBlock::Reservation::~Reservation() {
    if (arena)
        arena->discard(offset, bytes);
}

} // namespace tutti::rma
