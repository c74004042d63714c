#include "c/tool/recorded_volume.hpp"

#include "mpi/type/type.hpp"

namespace tutti::c {
namespace {

Volume gather_volume(const BlockSizes& own, const BlockSizes& at_root, const CollectiveArguments& call,
                     const mpi::Communicator& on) {
    if (call.root == MPI_PROC_NULL)
        return {};
    if (call.root == MPI_ROOT)
        return {0, at_root.sum(on.remote()->size())};
    if (on.is_inter() || call.root != on.rank())
        return {own.of(0), 0};
    const Count all = at_root.sum(on.size());
    const Count kept = at_root.of(on.rank());
    return call.is_in_place ? Volume{0, all - kept} : Volume{kept, all};
}

Count neighbor_bytes(const BlockSizes& blocks, std::span<const int> neighbors) {
    Count bytes = 0;
    for (int edge = 0; edge < std::ssize(neighbors); ++edge)
        bytes += neighbors[edge] >= 0 ? blocks.of(edge) : 0;
    return bytes;
}

} // namespace

Count bytes_in(Count count, MPI_Datatype type) {
    const mpi::Type* found = count > 0 ? mpi::Type::find(abi::index_of<mpi::Kind::datatype>(type)) : nullptr;
    Count bytes = 0;
    return found && !__builtin_mul_overflow(count, found->layout().size(), &bytes) ? bytes : 0;
}

Count BlockSizes::sum(int peers) const {
    if (!counts_)
        return peers * of(0);
    Count bytes = 0;
    for (int peer = 0; peer < peers; ++peer)
        bytes += of(peer);
    return bytes;
}

Volume volume_of(const CollectiveArguments& call, const mpi::Communicator& on) {
    const BlockSizes& sent = call.sent;
    const BlockSizes& received = call.received;
    const int peers = on.remote()->size();
    const int rank = on.rank();
    const int self = call.is_in_place ? 0 : 1;
    switch (call.pattern) {
    case Pattern::gather:
        return gather_volume(sent, received, call, on);
    case Pattern::scatter: {
        const Volume reversed = gather_volume(received, sent, call, on);
        return {reversed.received, reversed.sent};
    }
    case Pattern::allgather:
    case Pattern::alltoall: {
        if (!call.is_in_place)
            return {sent.sum(peers), received.sum(peers)};
        const Count from_others = received.sum(peers) - received.of(rank);
        return {call.pattern == Pattern::alltoall ? from_others : (peers - 1) * received.of(rank), from_others};
    }
    case Pattern::reduce_scatter:
        return {received.sum(on.size()) - (1 - self) * received.of(rank), (peers - 1 + self) * received.of(rank)};
    case Pattern::scan:
        return {(peers - 1 - rank + self) * sent.of(0), (rank + self) * sent.of(0)};
    case Pattern::exscan:
        return {(peers - 1 - rank) * sent.of(0), rank * sent.of(0)};
    case Pattern::neighbors:
        return {neighbor_bytes(sent, on.topology()->destinations()),
                neighbor_bytes(received, on.topology()->sources())};
    }
    return {};
}

} // namespace tutti::c
