#include "mpi/topology/cartesian.hpp"

#include "c/topology/topology.hpp"
#include "mpi/topology/dimensions.hpp"

namespace tutti::c {
namespace {

using mpi::Cartesian;

std::vector<Cartesian::Axis> axes_of(int count, const int* lengths, const int* periods) {
    const int* period = array(periods, non_negative(count, "ndims", ErrorClass::dims), "periods").data();
    std::vector<Cartesian::Axis> axes;
    for (const int length : array(lengths, count, "dims"))
        axes.push_back({length, *period++ != 0});
    return axes;
}

/// An array with an element for each of the grid's dimensions.
template <typename T>
std::span<T> per_axis(const Cartesian& grid, T* elements, const char* name) {
    return array(elements, std::ssize(grid.axes()), name);
}

void store_coordinates(const Cartesian& grid, int rank, int capacity, int* coordinates) {
    if (capacity < std::ssize(grid.axes()))
        fail(ErrorClass::arg, "maxdims is {}, but the grid has {} dimensions", capacity, grid.axes().size());
    copy_list(grid.coordinates_of(rank), coordinates, capacity, "coords", "maxdims");
}

} // namespace

int Dims_create(int processes, int count, int* lengths) {
    return guarded([&] {
        mpi::balance_dimensions(processes, array(lengths, non_negative(count, "ndims", ErrorClass::dims), "dims"));
    });
}

int Cart_create(MPI_Comm comm, int count, const int* lengths, const int* periods, int /*reorder*/, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        return mpi::create_cartesian(parent, axes_of(count, lengths, periods));
    });
}

int Cart_sub(MPI_Comm comm, const int* keeps, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        return mpi::create_subgrid(parent, per_axis(parent.topology_as<Cartesian>(), keeps, "remain_dims"));
    });
}

int Cart_map(MPI_Comm comm, int count, const int* lengths, const int* periods, int* rank) {
    return guarded(comm, [&](Communicator& on) {
        required(rank, "newrank") = mapped_rank(on, mpi::grid_size(on, axes_of(count, lengths, periods)));
    });
}

int Cartdim_get(MPI_Comm comm, int* count) {
    return guarded(comm, [&](Communicator& on) {
        required(count, "ndims") = static_cast<int>(on.topology_as<Cartesian>().axes().size());
    });
}

int Cart_get(MPI_Comm comm, int capacity, int* lengths, int* periods, int* coordinates) {
    return guarded(comm, [&](Communicator& on) {
        const auto& grid = on.topology_as<Cartesian>();
        per_axis(grid, lengths, "dims");
        per_axis(grid, periods, "periods");
        store_coordinates(grid, on.rank(), capacity, coordinates);
        for (const Cartesian::Axis& axis : grid.axes()) {
            *lengths++ = axis.length;
            *periods++ = axis.is_periodic;
        }
    });
}

int Cart_rank(MPI_Comm comm, const int* coordinates, int* rank) {
    return guarded(comm, [&](Communicator& on) {
        const auto& grid = on.topology_as<Cartesian>();
        required(rank, "rank") = grid.rank_at(per_axis(grid, coordinates, "coords"));
    });
}

int Cart_coords(MPI_Comm comm, int rank, int capacity, int* coordinates) {
    return guarded(comm, [&](Communicator& on) {
        const auto& grid = on.topology_as<Cartesian>();
        if (rank < 0 || rank >= on.size())
            fail(ErrorClass::rank, "rank is {}, but the grid has ranks 0 to {}", rank, on.size() - 1);
        store_coordinates(grid, rank, capacity, coordinates);
    });
}

int Cart_shift(MPI_Comm comm, int direction, int steps, int* source, int* destination) {
    return guarded(comm, [&](Communicator& on) {
        const auto& grid = on.topology_as<Cartesian>();
        required(source, "rank_source") = abi_rank(grid.shifted(on.rank(), direction, -Count{steps}));
        required(destination, "rank_dest") = abi_rank(grid.shifted(on.rank(), direction, steps));
    });
}

} // namespace tutti::c
