#include "mpi/check/collectives.hpp"

#include "mpi/status.hpp"

namespace tutti::mpi::check {
namespace {

using coll::Blocks;

/// Adds an edge to each rank of the remote group.
void fan(std::vector<Flows::Edge>& edges, const Communicator& on, const Blocks& blocks) {
    for (int rank = 0; rank < on.remote()->size(); ++rank)
        edges.push_back({rank, blocks[rank]});
}

void use_each(Flows& flows, const Communicator& on, const Blocks& blocks, Access access) {
    for (int rank = 0; rank < on.remote()->size(); ++rank)
        flows.uses.emplace_back(blocks[rank], access);
}

/// For a call in which every member sends the same kind of data to every other.
Flows all_alike(const Communicator& on, Collective collective, const Buffer& sent, const Buffer& expected) {
    Flows flows{collective};
    if (on.is_inter()) {
        fan(flows.out, on, Blocks::repeating(sent));
        fan(flows.in, on, Blocks::repeating(expected));
    } else {
        flows.out = {{on.rank(), sent}, {(on.rank() + 1) % on.size(), sent}};
        flows.in = {{on.rank(), expected}, {(on.rank() + on.size() - 1) % on.size(), expected}};
    }
    return flows;
}

Flows with_operands(Flows flows, const Operands& operands) {
    const Buffer& sent = operands.send;
    const Buffer& received = operands.receive;
    if (sent.base == received.base && received.count > 0)
        flows.uses = {{sent.count > received.count ? sent : received, Access::write}};
    else
        flows.uses = {{sent, Access::read}, {received, Access::write}};
    return flows;
}

/// `sent` is null for a call in place.
Flows gathering(Flows flows, const Communicator& on, const Buffer* sent, const Blocks& received) {
    if (sent)
        flows.uses.emplace_back(*sent, Access::read);
    use_each(flows, on, received, Access::write);
    return flows;
}

} // namespace

Flows flows_of(const Communicator& /*on*/, const Barrier& /*operation*/) {
    return {Collective::barrier};
}

Flows flows_of(const Communicator& on, const Broadcast& operation) {
    Flows flows{Collective::broadcast};
    const Buffer& data = *operation.data;
    if (operation.root.is_here())
        fan(flows.out, on, Blocks::repeating(data));
    if (operation.root.role == Root::Role::member || (operation.root.is_here() && !on.is_inter()))
        flows.in = {{operation.root.rank, data}};
    flows.uses = {{data, operation.root.is_here() ? Access::read : Access::write}};
    return flows;
}

Flows flows_of(const Communicator& on, const GatherOrScatter& operation) {
    Flows flows{operation.collective};
    const bool gathers = flows.collective == Collective::gather || flows.collective == Collective::gatherv;
    std::vector<Flows::Edge>& of_root = gathers ? flows.in : flows.out;
    if (operation.own.get()) {
        (gathers ? flows.out : flows.in).push_back({operation.root.rank, *operation.own});
        flows.uses.emplace_back(*operation.own, gathers ? Access::read : Access::write);
    }
    if (operation.root.is_here()) {
        fan(of_root, on, *operation.blocks);
        use_each(flows, on, *operation.blocks, gathers ? Access::write : Access::read);
        if (!on.is_inter() && !operation.own.get())
            of_root.erase(of_root.begin() + on.rank());
    }
    return flows;
}

Flows flows_of(const Communicator& on, const Allgatherv& operation) {
    Flows flows{Collective::allgatherv};
    fan(flows.out, on, Blocks::repeating(operation.send.get() ? *operation.send : operation.receive[on.rank()]));
    fan(flows.in, on, *operation.receive);
    return gathering(std::move(flows), on, operation.send.get(), *operation.receive);
}

Flows flows_of(const Communicator& on, const AllgatherOrAlltoall& operation) {
    const Buffer* sent = operation.send.get();
    const Buffer& received = *operation.receive;
    Flows flows = all_alike(on, operation.collective, sent ? *sent : received, received);
    if (operation.collective == Collective::allgather)
        return gathering(std::move(flows), on, sent, received);
    if (sent)
        use_each(flows, on, *sent, Access::read);
    use_each(flows, on, received, Access::write);
    return flows;
}

Flows flows_of(const Communicator& on, const Alltoallv& operation) {
    Flows flows{operation.collective};
    fan(flows.out, on, operation.send.get() ? *operation.send : *operation.receive);
    fan(flows.in, on, *operation.receive);
    if (operation.send.get())
        use_each(flows, on, *operation.send, Access::read);
    use_each(flows, on, *operation.receive, Access::write);
    return flows;
}

Flows flows_of(const Communicator& /*on*/, const NeighborExchange& operation) {
    Flows flows{operation.collective};
    const std::span<const int> sources = operation.topology.sources();
    const std::span<const int> destinations = operation.topology.destinations();
    for (int edge = 0; edge < std::ssize(destinations); ++edge) {
        if (destinations[edge] != proc_null) {
            flows.out.push_back({destinations[edge], operation.send[edge]});
            flows.uses.emplace_back(operation.send[edge], Access::read);
        }
    }
    for (int turn = 0; turn < std::ssize(sources); ++turn) {
        if (const int edge = operation.edge_received(turn); sources[edge] != proc_null) {
            flows.in.push_back({sources[edge], operation.receive[edge]});
            flows.uses.emplace_back(operation.receive[edge], Access::write);
        }
    }
    return flows;
}

Flows flows_of(const Communicator& on, const Reduce& operation) {
    Flows flows{Collective::reduce};
    if (operation.root.role == Root::Role::idle)
        return flows;
    if (operation.root.is_here())
        fan(flows.in, on, Blocks::repeating(operation.operands.receive));
    if (!operation.root.is_here() || !on.is_inter())
        flows.out = {{operation.root.rank, operation.operands.send}};
    return with_operands(std::move(flows), operation.operands);
}

Flows flows_of(const Communicator& on, const Allreduce& operation) {
    const Operands& operands = operation.operands;
    return with_operands(all_alike(on, Collective::allreduce, operands.send, operands.send), operands);
}

Flows flows_of(const Communicator& on, const ReduceScatter& operation) {
    const Operands& operands = operation.operands;
    return with_operands(all_alike(on, operation.collective, operands.send, operands.send), operands);
}

Flows flows_of(const Communicator& on, const Scan& operation) {
    Flows flows{operation.collective};
    if (on.rank() + 1 < on.size())
        flows.out = {{on.rank() + 1, operation.operands.send}};
    if (on.rank() > 0)
        flows.in = {{on.rank() - 1, operation.operands.send}};
    return with_operands(std::move(flows), operation.operands);
}

} // namespace tutti::mpi::check
