#pragma once

#include "mpi/comm/communicator.hpp"

namespace tutti::mpi {

/// A graph of which every process holds the whole.
class Graph final : public Topology {
public:
    static constexpr Shape own_shape = Shape::graph;
    static constexpr const char* noun = "graph";

    /// Node i's neighbours end at edges[ends[i]].
    Graph(std::span<const int> ends, std::span<const int> edges, int own_rank);

    std::span<const int> ends() const { return ends_; }
    std::span<const int> edges() const { return edges_; }
    /// Throws if there is no such node.
    std::span<const int> neighbours_of(int rank) const;

private:
    std::vector<int> ends_;
    std::vector<int> edges_;
};

/// Throws unless the graph is well formed and fits in the communicator.
void check_graph(const Communicator& on, std::span<const int> ends, std::span<const int> edges);
/// Sends nothing, and ranks keep their order.
Ref<Communicator> create_graph(Communicator& parent, std::span<const int> ends, std::span<const int> edges);

} // namespace tutti::mpi
