#pragma once

#include "coll/blocking.hpp"
#include "coll/team.hpp"
#include "engine/progress/task.hpp"
#include "mpi/coll/collective_arguments.hpp"
#include "mpi/coll/operands.hpp"
#include "mpi/comm/communicator.hpp"

// MPI's collectives, each with its checked arguments. signature() is what all members must agree on, and start() gives
// the work as a task. run(), where there is one, is the quicker way for a blocking call in an intracommunicator.
namespace tutti::mpi {

using coll::Collective;

struct Barrier {
    static coll::CallSignature signature(const Communicator& /*on*/) { return {Collective::barrier}; }
    static engine::Task start(coll::Team& team);
    static void run(coll::CollectiveGroup& group) { coll::barrier(group); }
};

struct Broadcast {
    HeldBuffer data;
    Root root;

    coll::CallSignature signature(const Communicator& /*on*/) const {
        return {Collective::broadcast, data->bytes(), root.rank};
    }
    engine::Task start(coll::Team& team) const;
    void run(coll::CollectiveGroup& group) const { coll::broadcast(group, *data, root.rank); }
};

/// A gather or a scatter, with or without a v: `own` goes into the root's `blocks`, or comes out of them.
struct GatherOrScatter {
    Collective collective;
    Root root;
    HeldBuffer own;
    HeldBlocks blocks;

    coll::CallSignature signature(const Communicator& /*on*/) const {
        return {collective, coll::CallSignature::unknown, root.rank};
    }
    engine::Task start(coll::Team& team) const;
};

struct Allgatherv {
    HeldBuffer send;
    HeldBlocks receive;

    static coll::CallSignature signature(const Communicator& /*on*/) { return {Collective::allgatherv}; }
    engine::Task start(coll::Team& team) const;
};

/// An allgather or an alltoall. Each buffer describes one block.
struct AllgatherOrAlltoall {
    Collective collective;
    HeldBuffer send;
    HeldBuffer receive;

    /// Between groups, the two directions may differ in size.
    coll::CallSignature signature(const Communicator& on) const {
        return {collective, on.is_inter() ? coll::CallSignature::unknown : coll::block_bytes(send.get(), *receive)};
    }
    engine::Task start(coll::Team& team) const;
    void run(coll::CollectiveGroup& group) const {
        if (collective == Collective::allgather)
            coll::allgather(group, send.get(), *receive);
        else
            coll::alltoall(group, send.get(), *receive);
    }
};

/// An alltoallv or an alltoallw.
struct Alltoallv {
    Collective collective;
    HeldBlocks send;
    HeldBlocks receive;

    coll::CallSignature signature(const Communicator& /*on*/) const { return {collective}; }
    engine::Task start(coll::Team& team) const;
};

/// Any neighbourhood collective. The communicator keeps the topology alive.
struct NeighborExchange {
    Collective collective;
    const Topology& topology;
    HeldBlocks send;
    HeldBlocks receive;

    coll::CallSignature signature(const Communicator& /*on*/) const { return {collective}; }
    engine::Task start(coll::Team& team) const;
    /// Repeated edges match in their order. In a grid, what is sent downwards comes from above, which matters when both
    /// neighbours of a dimension are one process (MPI 5.0, section 8.6): so there each pair is received upper one
    /// first.
    int edge_received(int turn) const { return topology.shape() == Topology::Shape::cartesian ? turn ^ 1 : turn; }
};

struct Reduce {
    Operands operands;
    Root root;

    coll::CallSignature signature(const Communicator& /*on*/) const {
        return operands.signature(Collective::reduce, root.rank);
    }
    engine::Task start(coll::Team& team) const;
    void run(coll::CollectiveGroup& group) const {
        if (operands.may_involve_gpus) [[unlikely]]
            return run_with_gpus(group);
        coll::reduce(group, &operands.send, operands.receive, operands.reduction, root.rank);
    }
    void run_with_gpus(coll::CollectiveGroup& group) const;
};

struct Allreduce {
    Operands operands;

    coll::CallSignature signature(const Communicator& /*on*/) const {
        return operands.signature(Collective::allreduce);
    }
    engine::Task start(coll::Team& team) const;
    void run(coll::CollectiveGroup& group) const {
        if (operands.may_involve_gpus) [[unlikely]]
            return run_with_gpus(group);
        coll::allreduce(group, &operands.send, operands.receive, operands.reduction);
    }
    void run_with_gpus(coll::CollectiveGroup& group) const;
};

/// `parts` divide the vector that is sent.
struct ReduceScatter {
    Collective collective;
    Operands operands;
    HeldBlocks parts;

    coll::CallSignature signature(const Communicator& /*on*/) const { return operands.signature(collective); }
    engine::Task start(coll::Team& team) const;
};

/// A scan or an exscan.
struct Scan {
    Collective collective;
    Operands operands;

    coll::CallSignature signature(const Communicator& /*on*/) const { return operands.signature(collective); }
    engine::Task start(coll::Team& team) const;
};

} // namespace tutti::mpi
