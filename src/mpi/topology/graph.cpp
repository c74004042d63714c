#include "mpi/topology/graph.hpp"

#include "mpi/comm/derive.hpp"
#include "mpi/comm/group_algebra.hpp"

#include <algorithm>

namespace tutti::mpi {

Graph::Graph(std::span<const int> ends, std::span<const int> edges, int own_rank)
    : Topology(own_shape), ends_(ends.begin(), ends.end()), edges_(edges.begin(), edges.end()) {
    const std::span<const int> own = neighbours_of(own_rank);
    sources_.assign(own.begin(), own.end());
    destinations_ = sources_;
}

std::span<const int> Graph::neighbours_of(int rank) const {
    if (rank < 0 || rank >= std::ssize(ends_))
        fail(ErrorClass::rank, "rank is {}, but the graph has {} nodes", rank, ends_.size());
    const int first = rank == 0 ? 0 : ends_[rank - 1];
    return edges().subspan(first, ends_[rank] - first);
}

void check_graph(const Communicator& on, std::span<const int> ends, std::span<const int> edges) {
    on.require_intra();
    if (std::ssize(ends) > on.size())
        fail(ErrorClass::arg, "nnodes is {}, but the communicator has {} processes", ends.size(), on.size());
    if (!std::is_sorted(ends.begin(), ends.end()) || (!ends.empty() && ends.front() < 0))
        fail(ErrorClass::arg, "index must hold running totals of the nodes' degrees, but it falls");
    for (const int node : edges)
        if (node < 0 || node >= std::ssize(ends))
            fail(ErrorClass::arg, "edges holds {}, but the graph has {} nodes", node, ends.size());
}

Ref<Communicator> create_graph(Communicator& parent, std::span<const int> ends, std::span<const int> edges) {
    check_graph(parent, ends, edges);
    Ref<Communicator> graph = make_subset(parent, first_of(parent.local(), static_cast<int>(ends.size())));
    if (graph)
        graph->set_topology(make_ref<Graph>(ends, edges, graph->rank()));
    return graph;
}

} // namespace tutti::mpi
