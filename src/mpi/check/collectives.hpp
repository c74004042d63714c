#pragma once

#include "mpi/check/claim.hpp"
#include "mpi/coll/collective_operations.hpp"
#include "mpi/request.hpp"

#include <functional>

// The checked forms of the collectives.
namespace tutti::mpi::check {

/// What a collective call means in this process, whatever algorithm carries it out. Where all members must send the
/// same, each is compared only with the next.
struct Flows {
    /// Data to or from one rank of the remote group. A rank's nth edge out meets the other's nth edge in.
    struct Edge {
        int rank = 0;
        Buffer buffer;
    };

    coll::Collective collective{};
    std::vector<Edge> out;
    std::vector<Edge> in;
    std::vector<Use> uses;
};

Flows flows_of(const Communicator& on, const Barrier& operation);
Flows flows_of(const Communicator& on, const Broadcast& operation);
Flows flows_of(const Communicator& on, const GatherOrScatter& operation);
Flows flows_of(const Communicator& on, const Allgatherv& operation);
Flows flows_of(const Communicator& on, const AllgatherOrAlltoall& operation);
Flows flows_of(const Communicator& on, const Alltoallv& operation);
Flows flows_of(const Communicator& on, const NeighborExchange& operation);
Flows flows_of(const Communicator& on, const Reduce& operation);
Flows flows_of(const Communicator& on, const Allreduce& operation);
Flows flows_of(const Communicator& on, const ReduceScatter& operation);
Flows flows_of(const Communicator& on, const Scan& operation);

void run_collective(Communicator& on, const Flows& flows, const std::function<void()>& run);
Ref<Request> request_collective(Communicator& on, const Flows& flows, const std::function<Ref<Request>()>& make);

/// Compares the edges of which both ends are known by now. The others are left for a later call.
void match_contributions();

} // namespace tutti::mpi::check
