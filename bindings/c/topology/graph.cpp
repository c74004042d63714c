#include "mpi/topology/graph.hpp"

#include "c/topology/topology.hpp"
#include "mpi/topology/distributed_graph.hpp"

namespace tutti::c {
namespace {

using mpi::DistributedGraph;
using mpi::Graph;

std::span<const int> edges_of(std::span<const int> ends, const int* edges) {
    return list(edges, ends.empty() ? 0 : ends.back(), "edges", "the last element of index");
}

int weight_at(const int* weights, std::size_t place) {
    if (weights == MPI_UNWEIGHTED)
        return 1;
    if (!weights || weights == MPI_WEIGHTS_EMPTY)
        fail(ErrorClass::arg, "there are edges, but their weights are {}",
             weights ? "MPI_WEIGHTS_EMPTY" : "a null pointer");
    return weights[place];
}

void copy_weights(const DistributedGraph& graph, std::span<const int> weights, int* to, int capacity) {
    if (graph.is_weighted() && to != MPI_UNWEIGHTED)
        copy_list(weights, to == MPI_WEIGHTS_EMPTY ? nullptr : to, capacity, "an array of weights", "its length");
}

} // namespace

int Topo_test(MPI_Comm comm, int* status) {
    return guarded(comm, [&](Communicator& on) {
        // In the order of mpi::Topology::Shape.
        constexpr std::array<int, 3> shapes{MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH};
        required(status, "status") =
            on.topology() ? shapes.at(static_cast<std::size_t>(on.topology()->shape())) : MPI_UNDEFINED;
    });
}

int Graph_create(MPI_Comm comm, int nodes, const int* index, const int* edges, int /*reorder*/, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        const std::span<const int> ends = list(index, nodes, "index", "nnodes");
        return mpi::create_graph(parent, ends, edges_of(ends, edges));
    });
}

int Graph_map(MPI_Comm comm, int nodes, const int* index, const int* edges, int* rank) {
    return guarded(comm, [&](Communicator& on) {
        const std::span<const int> ends = list(index, nodes, "index", "nnodes");
        mpi::check_graph(on, ends, edges_of(ends, edges));
        required(rank, "newrank") = mapped_rank(on, nodes);
    });
}

int Graphdims_get(MPI_Comm comm, int* nodes, int* edges) {
    return guarded(comm, [&](Communicator& on) {
        const auto& graph = on.topology_as<Graph>();
        required(nodes, "nnodes") = static_cast<int>(graph.ends().size());
        required(edges, "nedges") = static_cast<int>(graph.edges().size());
    });
}

int Graph_get(MPI_Comm comm, int index_capacity, int edge_capacity, int* index, int* edges) {
    return guarded(comm, [&](Communicator& on) {
        const auto& graph = on.topology_as<Graph>();
        copy_list(graph.ends(), index, index_capacity, "index", "maxindex");
        copy_list(graph.edges(), edges, edge_capacity, "edges", "maxedges");
    });
}

int Graph_neighbors_count(MPI_Comm comm, int rank, int* count) {
    return guarded(comm, [&](Communicator& on) {
        required(count, "nneighbors") = static_cast<int>(on.topology_as<Graph>().neighbours_of(rank).size());
    });
}

int Graph_neighbors(MPI_Comm comm, int rank, int capacity, int* neighbours) {
    return guarded(comm, [&](Communicator& on) {
        copy_list(on.topology_as<Graph>().neighbours_of(rank), neighbours, capacity, "neighbors", "maxneighbors");
    });
}

int Dist_graph_create_adjacent(MPI_Comm comm, int in_degree, const int* sources, const int* source_weights,
                               int out_degree, const int* destinations, const int* destination_weights, MPI_Info info,
                               int /*reorder*/, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        mpi::Edges incoming;
        mpi::Edges outgoing;
        for (const int source : list(sources, in_degree, "sources", "indegree"))
            incoming.push_back({source, parent.rank(), weight_at(source_weights, incoming.size())});
        for (const int destination : list(destinations, out_degree, "destinations", "outdegree"))
            outgoing.push_back({parent.rank(), destination, weight_at(destination_weights, outgoing.size())});
        const bool is_weighted = source_weights != MPI_UNWEIGHTED || destination_weights != MPI_UNWEIGHTED;
        return with_hints(info, [&] { return mpi::create_distributed_graph(parent, incoming, outgoing, is_weighted); });
    });
}

int Dist_graph_create(MPI_Comm comm, int n, const int* sources, const int* degrees, const int* destinations,
                      const int* weights, MPI_Info info, int /*reorder*/, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        mpi::Edges edges;
        const int* degree = list(degrees, n, "degrees", "n").data();
        for (const int source : list(sources, n, "sources", "n"))
            for (const int destination :
                 list(destinations + edges.size(), *degree++, "destinations", "an element of degrees"))
                edges.push_back({source, destination, weight_at(weights, edges.size())});
        return with_hints(info,
                          [&] { return mpi::create_distributed_graph(parent, edges, weights != MPI_UNWEIGHTED); });
    });
}

int Dist_graph_neighbors_count(MPI_Comm comm, int* in_degree, int* out_degree, int* is_weighted) {
    return guarded(comm, [&](Communicator& on) {
        const auto& graph = on.topology_as<DistributedGraph>();
        required(in_degree, "indegree") = static_cast<int>(graph.sources().size());
        required(out_degree, "outdegree") = static_cast<int>(graph.destinations().size());
        required(is_weighted, "weighted") = graph.is_weighted();
    });
}

int Dist_graph_neighbors(MPI_Comm comm, int in_capacity, int* sources, int* source_weights, int out_capacity,
                         int* destinations, int* destination_weights) {
    return guarded(comm, [&](Communicator& on) {
        const auto& graph = on.topology_as<DistributedGraph>();
        copy_list(graph.sources(), sources, in_capacity, "sources", "maxindegree");
        copy_list(graph.destinations(), destinations, out_capacity, "destinations", "maxoutdegree");
        copy_weights(graph, graph.source_weights(), source_weights, in_capacity);
        copy_weights(graph, graph.destination_weights(), destination_weights, out_capacity);
    });
}

} // namespace tutti::c
