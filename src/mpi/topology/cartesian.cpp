#include "mpi/topology/cartesian.hpp"

#include "mpi/comm/derive.hpp"
#include "mpi/comm/group_algebra.hpp"
#include "mpi/status.hpp"

namespace tutti::mpi {
namespace {

/// Nothing beyond an edge.
std::optional<int> wrap(Count coordinate, const Cartesian::Axis& axis) {
    if (!axis.is_periodic && (coordinate < 0 || coordinate >= axis.length))
        return {};
    return static_cast<int>((coordinate % axis.length + axis.length) % axis.length);
}

Ref<Communicator> make_grid(Communicator& parent, const Members& members, std::vector<Cartesian::Axis> axes) {
    Ref<Communicator> grid = make_subset(parent, members);
    if (grid)
        grid->set_topology(make_ref<Cartesian>(std::move(axes), grid->rank()));
    return grid;
}

} // namespace

Cartesian::Cartesian(std::vector<Axis> axes, int own_rank) : Topology(own_shape), axes_(std::move(axes)) {
    sources_.resize(2 * axes_.size());
    int stride = 1;
    for (std::size_t axis = axes_.size(); axis-- > 0; stride *= axes_[axis].length) {
        sources_[2 * axis] = shifted(own_rank, axes_[axis], stride, -1);
        sources_[2 * axis + 1] = shifted(own_rank, axes_[axis], stride, 1);
    }
    destinations_ = sources_;
}

std::vector<int> Cartesian::coordinates_of(int rank) const {
    std::vector<int> coordinates(axes_.size());
    for (std::size_t axis = axes_.size(); axis-- > 0; rank /= axes_[axis].length)
        coordinates[axis] = rank % axes_[axis].length;
    return coordinates;
}

int Cartesian::rank_at(std::span<const int> coordinates) const {
    int rank = 0;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        const std::optional<int> coordinate = wrap(coordinates[axis], axes_[axis]);
        if (!coordinate)
            fail(ErrorClass::arg, "coords[{}] is {}, but that dimension has length {} and is not periodic", axis,
                 coordinates[axis], axes_[axis].length);
        rank = rank * axes_[axis].length + *coordinate;
    }
    return rank;
}

int Cartesian::shifted(int rank, const Axis& axis, int stride, Count steps) {
    const int from = rank / stride % axis.length;
    const std::optional<int> to = wrap(from + steps, axis);
    return to ? rank + (*to - from) * stride : proc_null;
}

int Cartesian::shifted(int rank, int axis, Count steps) const {
    if (axis < 0 || axis >= std::ssize(axes_))
        fail(ErrorClass::arg, "direction is {}, but the grid has {} dimensions", axis, axes_.size());
    int stride = 1;
    for (const Axis& faster : axes().subspan(axis + 1))
        stride *= faster.length;
    return shifted(rank, axes_[axis], stride, steps);
}

int grid_size(const Communicator& on, std::span<const Cartesian::Axis> axes) {
    on.require_intra();
    Count size = 1;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (axes[axis].length <= 0)
            fail(ErrorClass::dims, "dims[{}] is {}, but must be positive", axis, axes[axis].length);
        size *= axes[axis].length;
        if (size > on.size())
            fail(ErrorClass::arg, "dims describes a grid of more than the communicator's {} processes", on.size());
    }
    return static_cast<int>(size);
}

Ref<Communicator> create_cartesian(Communicator& parent, std::vector<Cartesian::Axis> axes) {
    const Members members = first_of(parent.local(), grid_size(parent, axes));
    return make_grid(parent, members, std::move(axes));
}

Ref<Communicator> create_subgrid(Communicator& parent, std::span<const int> keeps_axis) {
    const auto& grid = parent.topology_as<Cartesian>();
    const std::vector<int> own = grid.coordinates_of(parent.rank());
    std::vector<Cartesian::Axis> axes;
    std::vector<int> ranks{0};
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
        const int length = grid.axes()[axis].length;
        const bool is_kept = keeps_axis[axis] != 0;
        std::vector<int> longer;
        for (const int prefix : ranks)
            for (int step = 0; step < (is_kept ? length : 1); ++step)
                longer.push_back(prefix * length + (is_kept ? step : own[axis]));
        ranks = std::move(longer);
        if (is_kept)
            axes.push_back(grid.axes()[axis]);
    }
    return make_grid(parent, select(*parent.local(), ranks), std::move(axes));
}

} // namespace tutti::mpi
