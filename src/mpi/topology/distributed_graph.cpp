#include "mpi/topology/distributed_graph.hpp"

#include "coll/blocking.hpp"
#include "engine/progress/wait.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "mpi/comm/derive.hpp"

#include <deque>
#include <numeric>

namespace tutti::mpi {
namespace {

using Edge = DistributedGraph::Edge;

void check_edges(const Communicator& on, const Edges& edges) {
    on.require_intra();
    for (const Edge& edge : edges) {
        for (const auto& [rank, argument] : {std::pair(edge.source, "sources"), {edge.destination, "destinations"}})
            if (rank < 0 || rank >= on.size())
                fail(ErrorClass::rank, "{} holds {}, but the communicator has ranks 0 to {}", argument, rank,
                     on.size() - 1);
        if (edge.weight < 0)
            fail(ErrorClass::arg, "the weights hold {}, but none may be negative", edge.weight);
    }
}

engine::Payload payload(const Edge* first, Count count) {
    return {first, count * Count{sizeof(Edge)}};
}

/// Gives each process the edges that touch it, in the order of the ranks that named them. So both ends of parallel
/// edges list them alike.
Edges deliver(Communicator& on, const Edges& edges) {
    std::map<int, Edges> parcels;
    for (const Edge& edge : edges) {
        parcels[edge.source].push_back(edge);
        if (edge.destination != edge.source)
            parcels[edge.destination].push_back(edge);
    }
    std::vector<Count> counts(on.size());
    for (const auto& [rank, parcel] : parcels)
        counts[rank] = std::ssize(parcel);
    coll::alltoall(on.collective_group(), nullptr, datatype::raw_bytes(counts.data(), sizeof(Count)));

    const engine::OpenContext context(on.next_derived_id(), on.context().channel());
    context->depend_on(on.collective_group().context());
    const auto queues = [&](int rank) -> engine::MatchQueues& { return context->queues((*on.local())[rank]); };
    Edges own(std::accumulate(counts.begin(), counts.end(), Count{0}));
    std::deque<engine::Send> sends;
    for (const auto& [rank, parcel] : parcels)
        sends.emplace_back().start(queues(rank), 0, payload(parcel.data(), std::ssize(parcel)));
    Edge* next = own.data();
    for (int rank = 0; rank < on.size(); next += counts[rank++]) {
        if (counts[rank] == 0)
            continue;
        engine::Receive receive;
        receive.start(queues(rank), 0, payload(next, counts[rank]));
        engine::wait(receive);
    }
    for (const engine::Send& send : sends)
        engine::wait(send);
    context->require_unrevoked();
    return own;
}

} // namespace

DistributedGraph::DistributedGraph(std::span<const Edge> incoming, std::span<const Edge> outgoing, bool is_weighted)
    : Topology(own_shape), is_weighted_(is_weighted) {
    for (const Edge& edge : incoming) {
        sources_.push_back(edge.source);
        source_weights_.push_back(edge.weight);
    }
    for (const Edge& edge : outgoing) {
        destinations_.push_back(edge.destination);
        destination_weights_.push_back(edge.weight);
    }
}

Ref<Communicator> create_distributed_graph(Communicator& parent, const Edges& incoming, const Edges& outgoing,
                                           bool is_weighted) {
    check_edges(parent, incoming);
    check_edges(parent, outgoing);
    Ref<Communicator> graph = clone(parent, Blocking::yes);
    graph->set_topology(make_ref<DistributedGraph>(incoming, outgoing, is_weighted));
    return graph;
}

Ref<Communicator> create_distributed_graph(Communicator& parent, const Edges& edges, bool is_weighted) {
    check_edges(parent, edges);
    Edges incoming;
    Edges outgoing;
    for (const Edge& edge : deliver(parent, edges)) {
        if (edge.destination == parent.rank())
            incoming.push_back(edge);
        if (edge.source == parent.rank())
            outgoing.push_back(edge);
    }
    return create_distributed_graph(parent, incoming, outgoing, is_weighted);
}

} // namespace tutti::mpi
