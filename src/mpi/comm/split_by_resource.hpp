#pragma once

#include "mpi/comm/communicator.hpp"

// MPI_Comm_split_type. Each begins with one split of the parent, which a process that passes MPI_UNDEFINED joins
// with no colour.
namespace tutti::mpi {

inline constexpr std::string_view resource_type_key = "mpi_hw_resource_type";

Ref<Communicator> split_by_node(Communicator& parent, int key);
/// By the kind of hardware that the hints name. Null if they name none, or this process is not confined to one.
Ref<Communicator> split_by_hardware(Communicator& parent, int key, const Hints& hints);
/// The same, or by the process set that the hints name.
Ref<Communicator> split_by_resource(Communicator& parent, int key, const Hints& hints);
/// By the largest kind of hardware that divides the parent. The result's hints name it.
Ref<Communicator> split_by_next_level(Communicator& parent, int key);

/// For each kind of hardware in this node, whether this process is confined to one instance.
Hints describe_hardware();

} // namespace tutti::mpi
