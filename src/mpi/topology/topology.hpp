#pragma once

#include "base/ref.hpp"

#include <span>
#include <vector>

namespace tutti::mpi {

/// A communicator's virtual topology, as one process sees it. It never changes, so duplicates share it.
class Topology : public RefCounted {
public:
    enum class Shape : std::uint8_t { cartesian, graph, distributed_graph };

    Shape shape() const { return shape_; }
    /// This process's neighbours, in the order of the neighbourhood collectives. A Cartesian topology has two for each
    /// dimension, the lower first, and proc_null beyond an edge.
    std::span<const int> sources() const { return sources_; }
    std::span<const int> destinations() const { return destinations_; }

protected:
    explicit Topology(Shape shape) : shape_(shape) {}

    std::vector<int> sources_;
    std::vector<int> destinations_;

private:
    Shape shape_;
};

} // namespace tutti::mpi
