#include "mpi/coll/collective_operations.hpp"

#include "coll/algorithms/between_groups.hpp"
#include "coll/exchange.hpp"
#include "mpi/status.hpp"

namespace tutti::mpi {
namespace {

engine::Task stay_idle() {
    co_return;
}

int neighbor_or_nobody(int rank) {
    return rank == proc_null ? coll::nobody : rank;
}

} // namespace

engine::Task Barrier::start(coll::Team& team) {
    return team.is_split() ? coll::barrier_between_groups(team) : coll::barrier(team);
}

engine::Task Broadcast::start(coll::Team& team) const {
    if (!team.is_split())
        return coll::broadcast(team, *data, root.rank);
    if (root.role == Root::Role::member)
        return coll::broadcast_from_remote(team, *data, root.rank);
    return root.is_here() ? coll::send_one(team, *data, team.remote(0)) : stay_idle();
}

engine::Task GatherOrScatter::start(coll::Team& team) const {
    if (root.role == Root::Role::idle)
        return stay_idle();
    if (collective == Collective::gather && !team.is_split())
        return coll::gather(team, own.get(), *blocks, root.rank);
    if (collective == Collective::scatter && !team.is_split())
        return coll::scatter(team, *blocks, own.get(), root.rank);
    if (collective == Collective::gather || collective == Collective::gatherv)
        return coll::gatherv(team, own.get(), *blocks, root.is_here() ? team.rank() : team.remote(root.rank));
    return coll::scatterv(team, *blocks, own.get(), root.is_here() ? team.rank() : team.remote(root.rank));
}

engine::Task Allgatherv::start(coll::Team& team) const {
    return coll::allgather(team, send.get(), *receive);
}

engine::Task AllgatherOrAlltoall::start(coll::Team& team) const {
    if (collective == Collective::allgather)
        return coll::allgather(team, send.get(), *receive);
    const coll::Blocks sent(*send);
    return coll::alltoall(team, send.get() ? &sent : nullptr, *receive);
}

engine::Task Alltoallv::start(coll::Team& team) const {
    return coll::alltoallv(team, send.get(), *receive);
}

engine::Task NeighborExchange::start(coll::Team& team) const {
    const std::span<const int> sources = topology.sources();
    const std::span<const int> destinations = topology.destinations();
    coll::Batch batch(team);
    for (int edge = 0; edge < std::ssize(destinations); ++edge)
        batch.send(send[edge], neighbor_or_nobody(destinations[edge]));
    for (int turn = 0; turn < std::ssize(sources); ++turn)
        batch.receive(receive[edge_received(turn)], neighbor_or_nobody(sources[edge_received(turn)]));
    co_await batch.finish();
}

engine::Task Reduce::start(coll::Team& team) const {
    if (!team.is_split())
        return coll::reduce(team, &operands.send, operands.receive, operands.reduction, root.rank);
    if (root.role == Root::Role::member)
        return coll::reduce_to_remote(team, operands.send, operands.reduction, root.rank);
    return root.is_here() ? coll::receive_one(team, operands.receive, team.remote(0)) : stay_idle();
}

engine::Task Allreduce::start(coll::Team& team) const {
    if (team.is_split())
        return coll::allreduce_between_groups(team, operands.send, operands.receive, operands.reduction);
    return coll::allreduce(team, &operands.send, operands.receive, operands.reduction);
}

engine::Task ReduceScatter::start(coll::Team& team) const {
    if (team.is_split())
        return coll::reduce_scatter_between_groups(team, operands.send, *parts, operands.receive, operands.reduction);
    return coll::reduce_scatter(team, operands.send, *parts, operands.receive, operands.reduction);
}

engine::Task Scan::start(coll::Team& team) const {
    const auto algorithm = collective == Collective::scan ? coll::scan : coll::exscan;
    return algorithm(team, operands.send, operands.receive, operands.reduction);
}

} // namespace tutti::mpi
