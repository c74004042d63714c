#pragma once

#include "mpi/comm/communicator.hpp"

namespace tutti::mpi {

/// A graph of which each process holds only its own edges.
class DistributedGraph final : public Topology {
public:
    static constexpr Shape own_shape = Shape::distributed_graph;
    static constexpr const char* noun = "distributed graph";

    struct Edge {
        int source;
        int destination;
        int weight;
    };

    DistributedGraph(std::span<const Edge> incoming, std::span<const Edge> outgoing, bool is_weighted);

    bool is_weighted() const { return is_weighted_; }
    std::span<const int> source_weights() const { return source_weights_; }
    std::span<const int> destination_weights() const { return destination_weights_; }

private:
    std::vector<int> source_weights_;
    std::vector<int> destination_weights_;
    bool is_weighted_;
};

using Edges = std::vector<DistributedGraph::Edge>;

/// Each process passes the edges that end and start at it. Sends nothing.
Ref<Communicator> create_distributed_graph(Communicator& parent, const Edges& incoming, const Edges& outgoing,
                                           bool is_weighted);
/// Any process passes any edges. One all-to-all of counts, and then a message to each process that an edge touches.
Ref<Communicator> create_distributed_graph(Communicator& parent, const Edges& edges, bool is_weighted);

} // namespace tutti::mpi
