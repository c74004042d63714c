#pragma once

#include "mpi/comm/communicator.hpp"

namespace tutti::mpi {

/// A grid whose ranks run in row-major order.
class Cartesian final : public Topology {
public:
    static constexpr Shape own_shape = Shape::cartesian;
    static constexpr const char* noun = "Cartesian";

    struct Axis {
        int length = 1;
        bool is_periodic = false;
    };

    Cartesian(std::vector<Axis> axes, int own_rank);

    std::span<const Axis> axes() const { return axes_; }
    std::vector<int> coordinates_of(int rank) const;
    /// Periodic coordinates wrap round. Throws if any other lies outside the grid.
    int rank_at(std::span<const int> coordinates) const;
    /// The rank that lies so many steps from `rank` along an axis, or proc_null beyond an edge.
    int shifted(int rank, int axis, Count steps) const;

private:
    static int shifted(int rank, const Axis& axis, int stride, Count steps);

    std::vector<Axis> axes_;
};

/// How many processes a grid takes. Throws if it does not fit in the communicator.
int grid_size(const Communicator& on, std::span<const Cartesian::Axis> axes);

/// Neither sends anything, and ranks keep their order.
Ref<Communicator> create_cartesian(Communicator& parent, std::vector<Cartesian::Axis> axes);
Ref<Communicator> create_subgrid(Communicator& parent, std::span<const int> keeps_axis);

} // namespace tutti::mpi
