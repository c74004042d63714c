#include "mpi/coll/collective_operations.hpp"

#include "coll/algorithms/between_groups.hpp"
#include "coll/exchange.hpp"
#include "coll/node/segment_use.hpp"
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
    return operands.start(team, [&](const Operands& given) {
        if (!team.is_split())
            return coll::reduce(team, &given.send, given.receive, given.reduction, root.rank);
        if (root.role == Root::Role::member)
            return coll::reduce_to_remote(team, given.send, given.reduction, root.rank);
        return root.is_here() ? coll::receive_one(team, given.receive, team.remote(0)) : stay_idle();
    });
}

[[gnu::cold]] void Reduce::run_with_gpus(coll::CollectiveGroup& group) const {
    coll::Team team(group, operands.signature(Collective::reduce, root.rank));
    coll::run_operation(team, [&] { return start(team); });
}

engine::Task Allreduce::start(coll::Team& team) const {
    return operands.start(team, [&](const Operands& given) {
        if (team.is_split())
            return coll::allreduce_between_groups(team, given.send, given.receive, given.reduction);
        return coll::allreduce(team, &given.send, given.receive, given.reduction);
    });
}

[[gnu::cold]] void Allreduce::run_with_gpus(coll::CollectiveGroup& group) const {
    coll::Team team(group, operands.signature(Collective::allreduce));
    coll::run_operation(team, [&] { return start(team); });
}

engine::Task ReduceScatter::start(coll::Team& team) const {
    return operands.start(team, [&](const Operands& given) {
        const coll::Blocks given_parts = (*parts).moved(operands.send, given.send);
        if (team.is_split())
            return coll::reduce_scatter_between_groups(team, given.send, given_parts, given.receive, given.reduction);
        return coll::reduce_scatter(team, given.send, given_parts, given.receive, given.reduction);
    });
}

engine::Task Scan::start(coll::Team& team) const {
    return operands.start(team, [&](const Operands& given) {
        const auto algorithm = collective == Collective::scan ? coll::scan : coll::exscan;
        return algorithm(team, given.send, given.receive, given.reduction);
    });
}

} // namespace tutti::mpi
